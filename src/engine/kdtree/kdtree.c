/* The tree grows a level at a time. Points stay on their ranks, and only the nodes' counts and boxes travel.
 */
#include "engine/kdtree/kdtree.h"

/* A node in the order of growth. */
typedef struct {
    KdNode node;
    int32_t child, number; /* the first of its two, and its own in the end */
    int32_t level;         /* of the least cube that holds it */
    int32_t cell_count;    /* that cube's points */
    double corner[3];
} Shoot;

/* The frame reaches so many doublings beyond the points, for queries that are far from them. */
enum { MARGIN_LEVELS = 6, PLANE_CELL_LIMIT = 128, SPACE_CELL_LIMIT = 384 };

int kdtree_cell_limit(int dimensions) {
    return dimensions > 2 ? SPACE_CELL_LIMIT : PLANE_CELL_LIMIT;
}

double kdtree_bytes(int64_t total, int64_t rows, int dimensions) {
    return (double)total / 24 * (sizeof(KdNode) + 16.0 * dimensions) + 8.0 * (double)rows;
}

/* Every plane and every middle of a cube must be exact. */
static CubeFrame choose_frame(int dimensions, const double *box) {
    CubeFrame frame = {.dimensions = dimensions, .side = 1};
    double extent = 0, size = 0;
    for (int k = 0; k < 2 * dimensions; k += 2) {
        extent = fmax(extent, box[k + 1] - box[k]);
        size = fmax(size, fmax(-box[k], box[k + 1]));
    }
    if (dimensions > 3 || extent < 1e-200) return frame;
    frame.side = ldexp(1, ilogb(extent) + 1 + MARGIN_LEVELS);
    frame.levels =
        (int)larger(smaller(smaller(30, 62 / dimensions), 48 + ilogb(frame.side) - ilogb(size)), 0);
    double finest = ldexp(frame.side, -frame.levels);
    for (int64_t axis = 0; axis < dimensions; ++axis)
        frame.corner[axis] = floor(box[2 * axis] / finest) * finest - frame.side / 2;
    return frame;
}

/* Shrinks a shoot's cube as far as it holds the box, and says whether a plane of it then cuts that. */
static bool cut_cube(const CubeFrame *frame, const double *box, Shoot *shoot) {
    for (; shoot->level < frame->levels; ++shoot->level, shoot->cell_count = shoot->node.count) {
        double half = ldexp(frame->side, -shoot->level - 1);
        for (int64_t axis = 0; axis < frame->dimensions; ++axis) {
            shoot->node.axis = (int16_t)axis;
            shoot->node.plane = shoot->corner[axis] + half;
            if (box[2 * axis] < shoot->node.plane && box[2 * axis + 1] >= shoot->node.plane) return true;
        }
        for (int64_t axis = 0; axis < frame->dimensions; ++axis)
            if (box[2 * axis] >= shoot->corner[axis] + half) shoot->corner[axis] += half;
    }
    return false;
}

/* The box has the rows as one more axis. */
static void choose_plane(const KdTree *self, const double *box, Shoot *shoot) {
    KdNode *node = &shoot->node;
    bool in_cube = cut_cube(&self->frame, box, shoot);
    if (node->count <= KD_LEAF && !(in_cube && shoot->cell_count > self->cell_limit)) node->axis = KD_NO_AXIS;
    if (in_cube || node->count <= KD_LEAF) return;
    int64_t widest = 0;
    for (int64_t axis = 1; axis < self->host.dimensions; ++axis)
        if (box[2 * axis + 1] - box[2 * axis] > box[2 * widest + 1] - box[2 * widest]) widest = axis;
    if (box[2 * widest + 1] == box[2 * widest]) widest = self->host.dimensions;
    node->axis = (int16_t)widest;
    node->plane = box[2 * widest] / 2 + box[2 * widest + 1] / 2;
    if (node->plane <= box[2 * widest]) node->plane = box[2 * widest + 1];
}

/* Takes the points down to so many new shoots, and gives their counts and then their boxes. */
static Status tally(KdTree *self, KdSplit *split, int64_t count, Pool *pool, int64_t **tallies) {
    Team *team = self->team;
    int64_t ends = 2 * count * (split->dimensions + 1);
    TRY(POOL_ALLOCATE(pool, *tallies, count + ends));
    TRY(team_reserve(team, &self->tallies, (count + ends) * sizeof **tallies));
    TRY(PILE_PUBLISH(&self->steps, team, split->steps));
    split->counts = self->tallies.memory;
    split->ends = split->counts + count;
    device_fill(team->device, split->counts, 0, count * sizeof *split->counts);
    device_fill(team->device, split->ends, 0x80, ends * sizeof *split->ends);
    LAUNCH(team->device, kd_split, split);
    if (!count) return OK;
    TRY(team_total(team, *tallies, split->counts, (int)count, MPI_INT64_T, MPI_SUM));
    return team_total(team, *tallies + count, split->ends, (int)ends, MPI_INT64_T, MPI_MAX);
}

static Status grow_level(KdTree *self, KdSplit *split, Slice level) {
    SCOPED_POOL pool = {0};
    int64_t *tallies = NULL, numbers = 2 * ((int64_t)split->dimensions + 1);
    double *box = NULL;
    TRY(POOL_ALLOCATE(&pool, box, numbers));
    TRY(tally(self, split, level.count, &pool, &tallies));
    self->steps.count = 0;
    for (int64_t k = 0; k < level.count; ++k) {
        Shoot *shoot = (Shoot *)self->shoots.host.memory + level.first + k;
        for (int64_t c = 0; c < numbers; ++c)
            box[c] = (c % 2 ? 1 : -1) * kd_decode(tallies[level.count + k * numbers + c]);
        shoot->node.count = (int32_t)tallies[k];
        if (!level.first) {
            self->frame = choose_frame(split->dimensions, box);
            memcpy(shoot->corner, self->frame.corner, sizeof shoot->corner);
            self->total = shoot->cell_count = shoot->node.count;
        }
        choose_plane(self, box, shoot);
        shoot->child = (int32_t)self->shoots.count;
        bool leaf = shoot->node.axis == KD_NO_AXIS;
        KdStep step = {shoot->node.plane, shoot->node.axis,
                       (int32_t)(leaf ? level.first + k : shoot->child - level.first - level.count)};
        Shoot children[2] = {*shoot, *shoot};
        TRY(PILE_ADD(&self->steps, self->team, &step));
        TRY(pile_add(&self->shoot_boxes, self->team, box, numbers - 2, sizeof *box));
        TRY(pile_add(&self->shoots, self->team, children, leaf ? 0 : 2, sizeof *children));
    }
    return OK;
}

/* Puts the shoots in the order of api/kdtree.h. Until then, `end` counts the nodes of a branch. */
static Status number_nodes(KdTree *self) {
    Shoot *shoots = self->shoots.host.memory;
    int64_t count = self->shoots.count, numbers = 2 * (int64_t)self->host.dimensions;
    for (Shoot *shoot = shoots + count; shoot-- > shoots;)
        shoot->node.end = 1 + (shoot->node.axis == KD_NO_AXIS
                                   ? 0
                                   : shoots[shoot->child].node.end + shoots[shoot->child + 1].node.end);
    TRY(pile_add(&self->nodes, self->team, shoots, count, sizeof(KdNode)));
    TRY(pile_add(&self->boxes, self->team, self->shoot_boxes.host.memory, count * numbers, sizeof(double)));
    KdNode *nodes = self->nodes.host.memory;
    double *boxes = self->boxes.host.memory;
    for (Shoot *shoot = shoots; shoot < shoots + count; ++shoot) {
        for (int k = 0; k < 2 && shoot->node.axis != KD_NO_AXIS; ++k) {
            Shoot *child = shoots + shoot->child + k;
            child->number = shoot->number + 1 + (k ? child[-1].node.end : 0);
            child->node.first = shoot->node.first + (k ? child[-1].node.count : 0);
            child->node.parent = shoot->number;
        }
        nodes[shoot->number] = shoot->node;
        nodes[shoot->number].end += shoot->number;
        memcpy(boxes + shoot->number * numbers,
               (double *)self->shoot_boxes.host.memory + (shoot - shoots) * numbers, numbers * sizeof *boxes);
    }
    self->host.nodes = nodes;
    self->host.boxes = boxes;
    TRY(PILE_PUBLISH(&self->nodes, self->team, self->view.nodes));
    return PILE_PUBLISH(&self->boxes, self->team, self->view.boxes);
}

Status kdtree_build(KdTree *self, Team *team, int dimensions, int width, const double *points, Slice rows) {
    *self = (KdTree){.team = team,
                     .cell_limit = kdtree_cell_limit(dimensions),
                     .host.dimensions = dimensions,
                     .view.dimensions = dimensions,
                     .rows = rows.count};
    KdSplit split = {.count = rows.count,
                     .first_row = rows.first,
                     .dimensions = dimensions,
                     .width = width,
                     .points = points};
    if (device_is_gpu(team->device)) {
        TRY(team_reserve(team, &self->points, rows.count * width * sizeof *points));
        split.points = self->points.memory;
        TRY(TEAM_UPLOAD(team, split.points, points, rows.count * width));
    }
    TRY(team_reserve(team, &self->point_nodes, rows.count * sizeof *split.nodes));
    split.nodes = self->point_nodes.memory;
    device_fill(team->device, split.nodes, 0, rows.count * sizeof *split.nodes);
    TRY(PILE_ADD(&self->steps, team, &(KdStep){.plane = INFINITY}));
    TRY(PILE_ADD(&self->shoots, team, &(Shoot){0}));
    for (Slice level = {0, 1}; self->steps.count;) {
        TRY(grow_level(self, &split, level));
        level.first += level.count;
        level.count = self->shoots.count - level.first;
    }
    TRY(number_nodes(self));
    SCOPED_POOL pool = {0};
    int32_t *leaves = NULL;
    TRY(POOL_ALLOCATE(&pool, leaves, rows.count));
    TRY(team_copy(team, leaves, split.nodes, rows.count * sizeof *leaves));
    for (int64_t k = 0; k < rows.count; ++k)
        leaves[k] = ((Shoot *)self->shoots.host.memory)[~leaves[k]].number;
    pile_release(&self->shoots);
    pile_release(&self->shoot_boxes);
    pile_release(&self->steps);
    buffer_release(&self->points);
    buffer_release(&self->point_nodes);
    buffer_release(&self->tallies);
    return kdtree_share(self, leaves);
}
