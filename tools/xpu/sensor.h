/* Asks NVIDIA's management library, which comes with the driver, whether a GPU is throttled. */
#pragma once

/* `info` is the text of that file. Returns NULL unless the library is here and knows the device. */
struct sensor *sensor_find(const char *info);

/* Returns "power", "heat" or "hardware", as the reason why its clock is lowered now; or NULL. */
const char *sensor_read_throttling(struct sensor *sensor);
