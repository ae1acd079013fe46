/* One pass of a Gaussian blur: `along` is 1,0 for rows and 0,1 for columns. Edges repeat. */
kernel void blur(global const uchar *in, global uchar *out, int2 size, int2 along, float sigma)
{
	int2 pixel = (int2)(get_global_id(0), get_global_id(1));
	int radius = ceil(3 * sigma);
	float3 sum = 0;
	float weights = 0;

	if (any(pixel >= size))
		return;
	for (int i = -radius; i <= radius; i++) {
		int2 near = clamp(pixel + i * along, (int2)0, size - 1);
		float weight = exp(-i * i / (2 * sigma * sigma));

		sum += weight * convert_float3(vload3(near.y * size.x + near.x, in));
		weights += weight;
	}
	vstore3(convert_uchar3_sat_rte(sum / weights), pixel.y * size.x + pixel.x, out);
}
