/* number_format.h - shows a number as a spreadsheet does, by a format such as 0.00% or yyyy-mm-dd.
 * Pure; any thread.
 *
 * Where a spreadsheet would drop digits to fit a column, as in 1.38E+10, this gives them all. */
#ifndef BASE_SHEET_NUMBER_FORMAT_H
#define BASE_SHEET_NUMBER_FORMAT_H

#include "base/arena.h"

#define NUMBER_FORMAT_GENERAL "General"
#define NUMBER_FORMAT_MAX_SIZE 1024

/* Returns the format that a workbook names only by its id. One that depends on the reader's country
 * is as in China. */
const char *number_format_built_in(const char *id);

/* `number` is as the file has it. A date is a count of days, from 1900 or from 1904. The result may
 * be `number` itself. */
const char *number_format(struct arena *arena, const char *number, const char *format,
                          bool counts_from_1904);

/* Does the same for a date that the file has as ISO 8601. */
const char *number_format_iso_date(struct arena *arena, const char *date, const char *format);

#endif
