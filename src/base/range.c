#include "base/range.h"
#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static Range written_ends(const char *text) {
    return (Range){strtod(text + 1, NULL), strtod(strchr(text, ',') + 1, NULL)};
}

Range range_parse(const char *text) {
    if (!text) return (Range){-DBL_MAX, DBL_MAX};
    Range range = written_ends(text);
    if (text[0] == '(') range.low = nextafter(range.low, INFINITY);
    if (strchr(text, ')')) range.high = nextafter(range.high, -INFINITY);
    return range;
}

Label range_describe(const char *text) {
    if (!text) return label_print("a finite number");
    Range ends = written_ends(text);
    if (!isinf(ends.high)) return label_print("in %s", text);
    return text[0] == '(' ? label_print("above %g", ends.low) : label_print("%g or more", ends.low);
}

Label range_after_noun(const char *text) {
    if (!text) return (Label){""};
    Label words = range_describe(text);
    return label_print("%s %s", isalpha((unsigned char)words.text[0]) ? "" : ",", words.text);
}
