#define LIMIT 400

/* One work-item for each pixel. The picture is `span` wide, around `centre`. */
kernel void mandelbrot(global uchar *rgb, float2 centre, float span)
{
	float2 pixel = (float2)(get_global_id(0), get_global_id(1));
	float2 size = (float2)(get_global_size(0), get_global_size(1));
	float2 c = centre + (pixel + 0.5f - size / 2) * (span / size.x), z = 0;
	int steps = 0;

	for (; steps < LIMIT && dot(z, z) < 256; steps++)
		z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;

	/* How far the last step overshot smooths the bands. */
	float depth = sqrt(steps + 4 - log2(log2(dot(z, z))));
	float3 colour = 127.5f + 127.5f * cos(0.9f * depth + (float3)(1.2f, 0.6f, 0));

	vstore3(steps < LIMIT ? convert_uchar3_sat(colour) : (uchar3)0,
		get_global_id(1) * get_global_size(0) + get_global_id(0), rgb);
}
