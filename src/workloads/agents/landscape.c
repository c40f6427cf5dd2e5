/* A model's grids: their cells, and their way from the input and to an output. Files have x on the last axis.
 */
#include "io/arrays/views.h"
#include "math/cells.h"
#include "workloads/agents/agents.h"

static bool is_shaped(const Array *array) {
    return array_given(array) && array->rows != 1;
}

/* The cells along each axis of the first grid that is given as an array; or an empty list. */
static List shape_given(const Agents *self, const Array **first) {
    const Array *arrays = self->arrays + self->model.grid_arrays;
    List shape = {0};
    for (int k = model_count(&self->model, MODEL_GRIDS) - 1; k >= 0; --k)
        if (is_shaped(&arrays[k])) *first = &arrays[k], shape.count = self->model.info.dimensions;
    for (int d = 0; d < shape.count; ++d) shape.values[d] = (double)(*first)->shape[shape.count - 1 - d];
    return shape;
}

Status landscape_plan(Agents *self) {
    AgentsConfig *config = &self->config;
    const Array *arrays = self->arrays + self->model.grid_arrays, *first = NULL;
    int dimensions = self->model.info.dimensions;
    List shape = shape_given(self, &first);
    for (int k = 0; k < model_count(&self->model, MODEL_GRIDS); ++k)
        TRY(array_from_south(&self->job->pool, &self->arrays[self->model.grid_arrays + k]));
    for (int k = 0; k < model_count(&self->model, MODEL_GRIDS); ++k) {
        const Array *array = &arrays[k];
        if (!is_shaped(array)) continue;
        if (!array->rows || (array->rank != dimensions && array->rows != array->shape[0] * (dimensions == 1)))
            return FAIL(BAD_INPUT,
                        "%s has shape %s; a grid of this model is %s, or one number for all its cells",
                        array->origin, array_shape_label(array).text,
                        choice_name("[nx]|[ny,nx]|[nz,ny,nx]", dimensions - 1).text);
        if (array->axis_order == AXES_REVERSED && dimensions > 1)
            return FAIL(BAD_INPUT,
                        "%s is MATLAB's, which stores its axes in reverse; write it with h5write, with x as "
                        "its first index",
                        array->origin);
        TRY(arrays_require_alike(array, first));
    }
    if (config->grid.count > 1 && config->grid.count != dimensions)
        return FAIL(BAD_INPUT, "grid must be one number, or one for each of the model's %d axes", dimensions);
    for (int d = 0; d < shape.count && config->grid.count; ++d)
        if (config->grid.values[config->grid.count > 1 ? d : 0] != shape.values[d])
            return FAIL(BAD_INPUT,
                        "grid does not agree with %s, which has shape %s, with x last; leave grid out",
                        first->origin, array_shape_label(first).text);
    if (!config->box.count) config->box = shape.count ? shape : config->grid;
    return OK;
}

Status landscape_configure(Agents *self) {
    const Array *first = NULL;
    const ModelCall *call = &self->world.call;
    List shape = shape_given(self, &first);
    CellGrid lattice = {self->model.info.dimensions, {1, 1, 1}, {1, 1, 1}, .held.size = {1, 1, 1}};
    double total = 1;
    if (!shape.count) shape = self->config.grid;
    for (int d = 0; d < lattice.dimensions; ++d) {
        double cells = shape.count ? shape.values[shape.count > 1 ? d : 0] : call->box[d];
        if (cells != floor(cells) || cells > 1e9 || (total *= cells) > 1e15)
            return FAIL(
                BAD_INPUT,
                "the grids would have %g cells on axis %d; give grid, with up to 1e9 an axis and 1e15 in all",
                cells, d);
        lattice.spans[d] = lattice.cells[d] = lattice.held.size[d] = (int)cells;
        lattice.wraps[d] = call->periodic >> d & 1;
        lattice.per_length[d] = cells / call->box[d];
    }
    self->world.grids.window.lattice = lattice;
    return OK;
}

Status landscape_load(Agents *self) {
    Grids *grids = &self->world.grids;
    FieldSet flat;
    TRY(grids_open_flat(grids, false, &flat));
    for (int k = 0; k < grids->count; ++k) {
        Array array = self->arrays[self->model.grid_arrays + k];
        array.repeated = !is_shaped(&array);
        array.rows = flat.total;
        if (array_given(&array)) TRY(fields_read(&flat, k, &array, flat.rows, NULL));
    }
    return grids_close_flat(grids, &flat, true);
}

Status landscape_fill(Agents *self) {
    int count = self->world.grids.count;
    uint64_t given = 0;
    for (int k = 0; k < count; ++k)
        given |= (uint64_t)array_given(&self->arrays[self->model.grid_arrays + k]) << k;
    bool fills = self->config.init && self->model.info.creates_cells && given != (UINT64_C(1) << count) - 1;
    return fills ? world_fill_cells(&self->world, given) : OK;
}

Status landscape_save(Agents *self, Output *output) {
    Grids *grids = &self->world.grids;
    const CellGrid *lattice = &grids->window.lattice;
    int64_t shape[3] = {0};
    FieldSet flat = {0};
    for (int d = 0; d < lattice->dimensions; ++d) shape[d] = lattice->cells[lattice->dimensions - 1 - d];
    if (!output->outline) TRY(grids_open_flat(grids, true, &flat));
    for (int k = 0; k < grids->count; ++k) {
        OutputArray array;
        output->hollow = output->outline;
        TRY(output_flat(output, grids->fields[k].name, field_written_as(&grids->fields[k]), false,
                        lattice->dimensions, shape, &array));
        output->hollow = false;
        if (!output->outline) TRY(fields_store(&flat, k, &array));
    }
    return output->outline ? OK : grids_close_flat(grids, &flat, false);
}
