#include "io/tables/names.h"
#include <ctype.h>
#include <string.h>

#define UNITS                                                                               \
    "in|per|m|km|cm|mm|ft|meter|meters|metre|metres|feet|pc|kpc|mpc|au|ly|"                 \
    "s|sec|d|day|yr|myr|gyr|kms|ms|mps|kg|mg|msun|msol|mo|sun|sol|solar|earth|mearth|mjup|" \
    "deg|degrees|rad|ppm|ppb|pa|hpa|nt|mgal|si|cgs|code|nbody"

bool name_is_unit(const char *text) {
    if (*text && strchr("([-%", *text) && !isdigit((unsigned char)text[1])) return true;
    bool some = false;
    for (size_t length = 0; *text; text += length + !length) {
        for (length = 0; isalpha((unsigned char)text[length]);) ++length;
        if (length && !cell_is(cell_of(text, length), UNITS)) return false;
        some |= length > 0;
    }
    return some;
}

bool name_matches(const char *name, const char *wanted) {
    const char *number = name + strspn(name, "(["), *rest = number + strspn(number, "0123456789");
    if (rest > number && *rest && strchr(":.)] ", *rest)) name = rest + strspn(rest, ":.)] ");
    char bare[64];
    for (size_t length = 1, kept = 0; name[length - 1] && kept < sizeof bare; ++length) {
        if (!strchr("_ .-", name[length - 1])) bare[kept++] = name[length - 1];
        const char *after = name + length, *unit = after + strspn(after, "_ .,/");
        bool ends = !*after || *unit == '(' || *unit == '[' || (unit > after && name_is_unit(unit));
        if (ends && (cell_is(cell_of(name, length), wanted) || cell_is(cell_of(bare, kept), wanted)))
            return true;
    }
    return false;
}

int heading_find(const Heading *heading, const char *wanted, bool exact, int from) {
    for (int c = from; c < heading->count; ++c)
        if (cell_is(cell_of(heading->names[c], strlen(heading->names[c])), wanted) ||
            (!exact && name_matches(heading->names[c], wanted)))
            return c;
    return -1;
}
