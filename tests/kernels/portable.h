#define KERNEL kernel
#define GLOBAL global
#define ITEM get_global_id(0)
