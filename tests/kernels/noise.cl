KERNEL void garbage(void)
{
	printf("%c%c[2J%c%c\t%c%c\n", '"', 27, 7, 255, 0xc3, 0xa9);
}

#define TWENTY "0123456789abcdefghij"

KERNEL void lines(void)
{
	printf(TWENTY TWENTY TWENTY TWENTY TWENTY TWENTY TWENTY TWENTY TWENTY "%d\n", 7);
}
