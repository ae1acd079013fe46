typedef struct {
	float mass, position[3], velocity[3];
} body;

/* Keeps the force finite when two bodies meet, and makes it zero between a body and itself. */
#define SOFTENING 0.01f

kernel void kick(global body *bodies, float dt)
{
	global body *me = &bodies[get_global_id(0)];
	float3 here = vload3(0, me->position), acceleration = 0;

	for (size_t i = 0; i < get_global_size(0); i++) {
		float3 way = vload3(0, bodies[i].position) - here;

		acceleration += bodies[i].mass * way * pown(rsqrt(dot(way, way) + SOFTENING), 3);
	}
	vstore3(vload3(0, me->velocity) + dt * acceleration, 0, me->velocity);
}

kernel void drift(global body *bodies, float dt)
{
	global body *me = &bodies[get_global_id(0)];

	vstore3(vload3(0, me->position) + dt * vload3(0, me->velocity), 0, me->position);
}
