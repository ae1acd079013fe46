/* WAV, read by libsndfile. Sound is FRAMES, or FRAMESxCHANNELS. As floats it goes from -1 to 1. */
#include "base/library.h"
#include "format/array/wav_writer.h"

#include <sndfile.h>
#include <stdio.h>
#include <string.h>

/* clang-format off */
#define SOUND_FUNCTIONS(F) \
	F(sf_open_virtual) F(sf_close) F(sf_strerror) F(sf_get_chunk_iterator) \
	F(sf_get_chunk_size) F(sf_read_raw) F(sf_read_short) F(sf_read_int) F(sf_read_float) \
	F(sf_read_double)
/* clang-format on */
DEFINE_LIBRARY(sndfile, SOUND_FUNCTIONS, "libsndfile.so.1")

/* Programs that write to a pipe cannot know the size, and give one of about 2 or 4 GiB. */
#define LEAST_UNKNOWN_SIZE 0x7fff0000
#define SMALLEST_HEADER 44

static const struct coding {
	int code;
	enum scalar_type scalar;
	unsigned bits; /* in the file; 0 if that is packed */
} codings[] = {
	{ SF_FORMAT_PCM_U8, SCALAR_U8, 8 },   { SF_FORMAT_PCM_16, SCALAR_I16, 16 },
	{ SF_FORMAT_PCM_24, SCALAR_I32, 24 }, { SF_FORMAT_PCM_32, SCALAR_I32, 32 },
	{ SF_FORMAT_FLOAT, SCALAR_F32, 32 },  { SF_FORMAT_DOUBLE, SCALAR_F64, 64 },
	{ SF_FORMAT_ULAW, SCALAR_I16 },	      { SF_FORMAT_ALAW, SCALAR_I16 },
	{ SF_FORMAT_IMA_ADPCM, SCALAR_I16 },  { SF_FORMAT_MS_ADPCM, SCALAR_I16 },
};

struct stream {
	const struct source *source;
	sf_count_t position;
};

static bool recognise_wav(const uint8_t *head, size_t size)
{
	return size >= 12 && !memcmp(head + 8, "WAVE", 4) &&
	       (!memcmp(head, "RIFF", 4) || !memcmp(head, "RIFX", 4) || !memcmp(head, "RF64", 4));
}

static sf_count_t stream_size(void *data)
{
	return (sf_count_t)((struct stream *)data)->source->size;
}

static sf_count_t stream_tell(void *data)
{
	return ((struct stream *)data)->position;
}

static sf_count_t stream_seek(sf_count_t offset, int whence, void *data)
{
	uint64_t origin = whence == SEEK_END   ? stream_size(data)
			  : whence == SEEK_CUR ? stream_tell(data)
					       : 0;
	sf_count_t position = (sf_count_t)(origin + offset);

	return position < 0 ? -1 : (((struct stream *)data)->position = position);
}

static sf_count_t stream_read(void *bytes, sf_count_t size, void *data)
{
	struct stream *stream = data;
	struct error ignored;

	size = MIN(size, stream_size(data) - stream->position);
	if (size <= 0 || !source_read(stream->source, stream->position, size, bytes, &ignored))
		return 0;
	stream->position += size;
	return size;
}

/* The library would give what there is, and say nothing. */
static bool is_cut_short(SNDFILE *sound, uint64_t too_much)
{
	SF_CHUNK_INFO data = { .id = "data", .id_size = 4 };
	SF_CHUNK_ITERATOR *chunk = sndfile.sf_get_chunk_iterator(sound, &data);

	return chunk && !sndfile.sf_get_chunk_size(chunk, &data) && data.datalen >= too_much &&
	       data.datalen < LEAST_UNKNOWN_SIZE;
}

static sf_count_t read_samples(SNDFILE *sound, enum scalar_type scalar, void *samples,
			       sf_count_t count)
{
	switch (scalar) {
	case SCALAR_U8:
		return sndfile.sf_read_raw(sound, samples, count);
	case SCALAR_I16:
		return sndfile.sf_read_short(sound, samples, count);
	case SCALAR_I32:
		return sndfile.sf_read_int(sound, samples, count);
	case SCALAR_F32:
		return sndfile.sf_read_float(sound, samples, count);
	default:
		return sndfile.sf_read_double(sound, samples, count);
	}
}

static void note_number(struct array_file *file, const char *key, unsigned value)
{
	g_autofree char *text = g_strdup_printf("%u", value);

	array_file_note(file, key, text);
}

static bool decode(struct array_file *file, const struct source *source, SNDFILE *sound,
		   const SF_INFO *info, struct error *err)
{
	const struct array_request *request = file->request;
	const struct coding *coding = codings;

	while (coding->code != (info->format & SF_FORMAT_SUBMASK))
		if (++coding == codings + G_N_ELEMENTS(codings))
			return fail(err, EINVAL, "its coding is not read: save it as PCM");

	struct array_type type = { coding->scalar, SHAPE_SCALAR };
	if (!shape_extend(&type.shape, info->frames, err) ||
	    (info->channels > 1 && !shape_extend(&type.shape, info->channels, err)))
		return false;
	if (source->size < SMALLEST_HEADER ||
	    is_cut_short(sound, coding->bits
					? (type.shape.count + info->channels) * coding->bits / 8
					: source->size))
		return fail(err, EINVAL, "it is cut short");
	note_number(file, "rate", info->samplerate);
	if (scalar_is_integer(type.scalar) && request->has_type &&
	    !scalar_is_integer(request->scalar)) {
		type.scalar = scalar_part(request->scalar) == SCALAR_F64 ? SCALAR_F64 : SCALAR_F32;
		note_number(file, "bits", coding->bits ? coding->bits : 16);
	}

	void *samples = array_file_allocate(file, array_size(&type), err);
	sf_count_t count = (sf_count_t)type.shape.count;
	if (!samples)
		return false;
	array_file_add(file, NULL, &type,
		       source_from_memory(g_bytes_new_take(samples, array_size(&type))));
	return read_samples(sound, type.scalar, samples, count) == count ||
	       fail(err, EINVAL, "it is cut short");
}

static bool read_wav(struct array_file *file, const struct source *source, struct error *err)
{
	SF_VIRTUAL_IO operations = { stream_size, stream_seek, stream_read, NULL, stream_tell };
	struct stream stream = { source };
	SF_INFO info = { 0 };

	if (!sndfile_load(err))
		return false;

	SNDFILE *sound = sndfile.sf_open_virtual(&operations, SFM_READ, &info, &stream);
	if (!sound)
		return fail(err, EINVAL, "the sound cannot be decoded: %s",
			    sndfile.sf_strerror(NULL));

	bool decoded = decode(file, source, sound, &info, err);
	sndfile.sf_close(sound);
	return decoded;
}

const struct array_format wav_format = {
	.name = "wav",
	.description = "WAV sound",
	.suffixes = ".wav",
	.recognise = recognise_wav,
	.read = read_wav,
	.check = check_wav,
	.write = write_wav,
	.write_details = "rate",
	.types = TYPE_BIT(SCALAR_U8) | TYPE_BIT(SCALAR_I16) | TYPE_BIT(SCALAR_I32) |
		 TYPE_BIT(SCALAR_F32) | TYPE_BIT(SCALAR_F64),
	.usual_type = SCALAR_F32,
	.holds_samples = true,
	.scales_floats = true,
};
