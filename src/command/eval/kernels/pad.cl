/* Rows of `kept` numbers become rows of `length`, which end in zeros. */
KERNEL void pad(GLOBAL STORED *out, i64 count, i64 length, i64 kept PARAMETERS)
{
	i64 i = GROUP * GROUP_SIZE + ITEM;

	if (i < count)
		out[i] = STORE(i % length < kept ? VALUE(i / length, i % length) : (T)0);
}
