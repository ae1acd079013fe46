/* xpu inspect */
#include "image.h"

#include "format/image_json.h"

#include <stdio.h>

static void print_report(const struct image *image, bool as_json)
{
	g_autoptr(GString) text = g_string_new(NULL);

	(as_json ? description_append_json : description_append_report)(text, image->description);
	if (!as_json && image_source(image))
		g_string_append_printf(text,
				       "  note: `xpu run %s` builds it and shows its kernels\n",
				       image->path);
	fputs(text->str, stdout);
}

int command_inspect(const struct invocation *invocation, struct error *err)
{
	struct image image;
	bool read = image_read(&image, invocation->operands->pdata[0], err);

	if (read)
		print_report(&image, invocation->json);
	image_finish(&image);
	return exit_status(read, err);
}
