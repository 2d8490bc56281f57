/* from_xml.h - converts a small XML document to JSON, so that scan.h can read it. Any thread. */
#ifndef BASE_JSON_FROM_XML_H
#define BASE_JSON_FROM_XML_H

#include "base/arena.h"

#define XML_MAX_DEPTH 32

/* Returns the content of the root element. An element with children becomes an object, in which a
 * name may repeat, and any other becomes a string. Attributes are left out. The result is absent if
 * the text is not XML in UTF-8, is nested too deeply, or has a document type. */
struct slice json_from_xml(struct arena *arena, struct slice xml);

/* Returns a text that is either JSON or XML as JSON, or else absent. */
struct slice json_from_either(struct arena *arena, struct slice text);

#endif
