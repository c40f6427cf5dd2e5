#include "io/pictures/xdmf.h"
#include "io/arrays/sequence.h"
#include "io/folder/owners.h"
#include <string.h>

static const Field vertices = {FIELD(XDMF_VERTICES, 1), .element = ELEMENT_I64};

Status xdmf_write_vertices(Output *snapshot, int64_t rows) {
    TRY(output_group(snapshot, "xdmf"));
    Array numbers = array_of_sequence(&vertices, rows, &(Sequence){0, 1});
    return output_copy(snapshot, vertices.name, &numbers);
}

static void print_escaped(FILE *file, const char *text) {
    for (; *text; ++text) {
        if (strchr("<>&\"'", *text))
            fprintf(file, "&#%d;", *text);
        else
            fputc(*text, file);
    }
}

static void print_data(FILE *file, const XdmfSnapshot *snapshot, const Field *array) {
    fprintf(file,
            "<DataItem Dimensions=\"%" PRId64
            "%s\" NumberType=\"%s\" Precision=\"%zu\" Format=\"HDF\">" SNAPSHOT_NAME ":/",
            snapshot->rows, array->columns > 1 ? label_print(" %d", array->columns).text : "",
            array->element == ELEMENT_I64 ? "Int" : "Float", element_bytes(field_written_as(array)),
            snapshot->number);
    print_escaped(file, array->name);
    fputs("</DataItem>", file);
}

static void print_snapshot(FILE *file, const XdmfSnapshot *snapshot, const Xdmf *xdmf) {
    fprintf(file,
            "   <Grid Name=\"points\" GridType=\"Uniform\">\n"
            "    <Time Value=\"%s\"/>\n"
            "    <Topology TopologyType=\"Polyvertex\" NumberOfElements=\"%" PRId64
            "\" NodesPerElement=\"1\">",
            label_number(snapshot->time).text, snapshot->rows);
    print_data(file, snapshot, &vertices);
    Field points = *xdmf->fields;
    if (points.columns == 1) points = (Field){FIELD(XDMF_LINE, 2), .narrow = points.narrow};
    fprintf(file, "</Topology>\n    <Geometry GeometryType=\"%s\">", points.columns == 3 ? "XYZ" : "XY");
    print_data(file, snapshot, &points);
    fputs("</Geometry>\n", file);
    for (const Field *array = xdmf->fields + 1; array < xdmf->fields + xdmf->field_count; ++array) {
        fputs("    <Attribute Name=\"", file);
        print_escaped(file, array->name);
        fprintf(file, "\" AttributeType=\"%s\" Center=\"Node\">", array->columns == 3 ? "Vector" : "Scalar");
        print_data(file, snapshot, array);
        fputs("</Attribute>\n", file);
    }
    fputs("   </Grid>\n", file);
}

static Status print_all(FILE *file, const void *context) {
    const Xdmf *xdmf = context;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Xdmf Version=\"2.0\">\n <Domain>\n"
          "  <Grid Name=\"snapshots\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
          file);
    for (const XdmfSnapshot *snapshot = xdmf->first; snapshot; snapshot = snapshot->next)
        print_snapshot(file, snapshot, xdmf);
    fputs("  </Grid>\n </Domain>\n</Xdmf>\n", file);
    return OK;
}

Status xdmf_add(Xdmf *xdmf, const Folder *folder, int64_t number, double time, int64_t rows) {
    if (!rows) return OK; /* readers fail on an empty grid */
    XdmfSnapshot *snapshot = NULL;
    TRY(POOL_ALLOCATE(xdmf->pool, snapshot, 1));
    *snapshot = (XdmfSnapshot){.number = number, .rows = rows, .time = time, .next = NULL};
    *(xdmf->last ? &xdmf->last->next : &xdmf->first) = snapshot;
    xdmf->last = snapshot;
    return ++xdmf->count > xdmf->listed + xdmf->listed / 100 && folder ? xdmf_finish(xdmf, folder) : OK;
}

Status xdmf_finish(Xdmf *xdmf, const Folder *folder) {
    if (xdmf->listed == xdmf->count) return OK;
    xdmf->listed = xdmf->count;
    return atomic_file_write(folder, XDMF_NAME, print_all, xdmf);
}
