// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Loads a topology file, and turns its bytes into text. */
#include <errno.h>
#include <stdio.h>
#include "topology.h"

#define UTF8_MARK	"\xef\xbb\xbf"

/* A pipe has no size to ask for, and may have no end. */
static char *load(const char *path, GString *bytes)
{
	FILE *file = fopen(path, "re");
	char block[65536];
	int error;

	if (!file)
		return g_strdup(g_strerror(errno));
	while (bytes->len <= TOPOLOGY_MAX_BYTES && !feof(file) && !ferror(file))
		g_string_append_len(bytes, block, fread(block, 1, sizeof(block), file));
	error = ferror(file) ? errno : 0;
	fclose(file);

	if (error)
		return g_strdup(g_strerror(error));
	if (bytes->len > TOPOLOGY_MAX_BYTES)
		return g_strdup_printf("the file is larger than %d MiB", TOPOLOGY_MAX_BYTES >> 20);
	return NULL;
}

/* NULL unless it is text. */
static char *decode(const GString *bytes)
{
	const char *text = bytes->str;

	if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff"))
		return g_convert(text, bytes->len, "UTF-8", "UTF-16", NULL, NULL, NULL);
	if (strlen(text) != bytes->len)
		return NULL;
	return g_utf8_make_valid(text + (g_str_has_prefix(text, UTF8_MARK) ? 3 : 0), -1);
}

struct topology *topology_read(const char *path, char **error)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_autofree char *text = NULL;

	*error = load(path, bytes);
	if (*error)
		return NULL;
	text = decode(bytes);
	if (text)
		return topology_parse(text, error);
	*error = g_strdup("this is not a text file");
	return NULL;
}
