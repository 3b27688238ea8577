/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The model's answers, for people. */
#ifndef SIM_CTL_PRINT_H
#define SIM_CTL_PRINT_H

#include <json-c/json.h>

/* "-" if there is none. */
const char *field(struct json_object *object, const char *key);

void print_json(struct json_object *result);

/* An array of objects. The keys of the first are the columns. */
void print_table(struct json_object *rows);

void print_status(struct json_object *result);

/* In Graphviz's language. */
void print_graph(struct json_object *result);

#endif
