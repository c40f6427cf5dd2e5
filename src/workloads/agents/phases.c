/* One pass of a model's code over its agents or its cells, with all that must come before and after it. */
#include "workloads/agents/world.h"

static void launch_part(World *world, void *function, ModelCall *call, const CellPart *part,
                        int64_t to_first) {
    call->count = part->count;
    call->rows = part->rows;
    call->to_first = to_first;
    call->grid = part->grid;
    call->cell_start = part->cell_start;
    call->packed = part->packed;
    call->marks = part->marks;
    if (part->count) model_launch(world->agents.team->device, function, call, false);
}

/* A CPU takes the interior in pieces, and moves the halos on between them. Otherwise a rank that has no
 * interior would wait for all of this one's, and only then begin. */
static void launch_first(World *world, void *function, ModelCall *call, CellPart rest) {
    Team *team = world->agents.team;
    CellPart piece = rest;
    int64_t done = 0;
    piece.count = (int64_t)device_scale(team->device, 1024, 0);
    while (world->cells.travelling && piece.count && piece.count < rest.count && !team_trades_arrived(team)) {
        launch_part(world, function, call, &piece, done);
        done += piece.count;
        rest.count -= piece.count;
        rest.rows = piece.rows += piece.count;
    }
    launch_part(world, function, call, &rest, done);
}

static Status settle_events(World *world, const char *name) {
    const PhaseCounts *own = world->counts;
    enum { BIRTHS, CLAIMS, DEPOSITS, LETTERS, LATER_LETTERS, EVENTS };
    int64_t all[EVENTS] = {own->births, own->claims, own->deposits, own->letters, own->later_letters};
    TRY(team_reduce(world->agents.team, all, EVENTS, MPI_INT64_T, MPI_SUM));
    if (all[BIRTHS])
        TRY(events_number_births(&world->events, &world->agents, own->births, all[BIRTHS], world->next_id));
    if (all[CLAIMS]) TRY(events_judge_claims(&world->events, &world->agents, own->claims));
    if (all[DEPOSITS]) TRY(grids_add(&world->grids, world->events.deposits.memory, own->deposits));
    world->letters = own->letters;
    world->later_letters = all[LATER_LETTERS];
    world->sender = all[LETTERS] ? name : NULL;
    return OK;
}

/* A phase reads only `from`, so one that runs out of room is simply run again with more. The second part, if
 * there is one, arrives while the first is at work. */
static Status run_parts(World *world, void *function, ModelCall *call, CellPart first, const char *name) {
    FieldSet *agents = &world->agents;
    PhaseCounts *counts = world->counts;
    bool events = model_has_events(world->model), dynamic = world->model->info.dynamic;
    CellPart second = {0};
    if (events) TRY(world_collect(world));
    int64_t rows = world->cells.travelling ? agents->rows.count : first.count;
    memset(counts, 0, offsetof(PhaseCounts, tallies));
    call->from = agents->now;
    call->next_id = *world->next_id;
    do {
        TRY(fields_reserve_next(agents, rows > counts->agents ? rows : counts->agents));
        if (events) TRY(events_reserve(&world->events, agents->team, counts, call));
        call->to = agents->next;
        launch_first(world, function, call, first);
        TRY(cells_end(&world->cells, agents, &second));
        launch_part(world, function, call, &second, first.count);
        if (events) TRY(world_fetch_counts(world));
    } while (events && !events_fit(counts, call));
    fields_swap(agents);
    agents->rows.count = dynamic ? counts->agents : first.count + second.count;
    if (dynamic || first.rows) world->located = false;
    world->uncollected |= !events;
    if (!events) return OK;
    world_keep_counts(world);
    return settle_events(world, name);
}

Status phase_run(World *world, void *function, ModelCall call) {
    return run_parts(world, function, &call, (CellPart){.count = world->agents.rows.count}, NULL);
}

/* The letters move aside, as the phase may send more. */
static Status deliver_mail(World *world, ModelCall *call) {
    Buffer sent = world->events.outbox;
    Team *team = world->agents.team;
    PostWork work = {.count = world->letters, .letters = sent.memory, .bytes = world->events.letter_bytes};
    if (team->comm->size == 1) {
        TRY(team_reserve(team, &world->posted, work.count * work.bytes));
        device_copy(team->device, world->posted.memory, work.letters, work.count * work.bytes);
        work.letters = world->posted.memory;
    }
    TRY(post_forward(&world->post, &work, NULL));
    TRY(post_sort(&world->post, &work,
                  (PostOrder){.rows = world->agents.rows.count,
                              .sender_bits = bits_for(*world->next_id),
                              .order_bits = world->later_letters ? bits_for(world->later_letters) : 0,
                              .items = &world->mail_items,
                              .start = &world->mail_start}));
    call->mail = (RowLists){work.start, work.items};
    call->inbox = work.letters;
    return OK;
}

static Status connect_agents(World *world, const CellPart *own, ModelCall *call, int64_t *unknown) {
    bool linked = world->model->info.linked;
    if (!world->located) {
        TRY(post_locate(&world->post, &world->agents, own));
        if (linked) TRY(links_plan(&world->links, &world->post, &world->agents, *world->next_id, unknown));
        world->located = true;
    }
    if (world->sender) TRY(deliver_mail(world, call));
    call->links = world->links.lists;
    return linked ? links_fetch(&world->links, &world->agents) : OK;
}

/* The phases of a model with grids share their tiles, which the one with the largest radius looks after. */
static Status review_tiles(World *world, int phase) {
    int costliest = phase;
    bool changed = false;
    for (int k = model_count(world->model, MODEL_PHASES) - 1; world_has_grids(world) && k >= 0; --k)
        if (!model_item(world->model, MODEL_PHASES, k)->of_cells &&
            world->searches[k].radius >= world->searches[costliest].radius)
            costliest = k;
    if (phase != costliest && world->grids.tiling.age) return OK;
    TRY(cells_review(&world->agents, &world->searches[costliest], &changed));
    return changed && world_has_grids(world) ? grids_follow(&world->grids) : OK;
}

Status phase_take(World *world, int phase, void *function, int64_t *unknown) {
    const ModelItem *item = model_item(world->model, MODEL_PHASES, phase);
    FieldSet *agents = &world->agents;
    ModelCall call = world->call;
    CellPart own = {.count = agents->rows.count};
    bool connects = world->model->info.linked || world->sender,
         sorts = item->value.number > 0 || (world_has_grids(world) && agents->team->comm->size > 1);
    if (item->in_place) {
        call.count = own.count;
        call.from = agents->now;
        model_launch(agents->team->device, function, &call, true);
        world->uncollected = true;
        return OK;
    }
    if (sorts) TRY(review_tiles(world, phase));
    if (world_has_grids(world)) TRY(grids_refresh(&world->grids));
    call.grids = world->grids.window;
    call.radius = item->value.number;
    if (sorts) {
        TRY(cells_begin(&world->cells, agents, &world->searches[phase], !connects, &own));
        world->located = false;
    }
    if (connects) TRY(connect_agents(world, &own, &call, unknown));
    return run_parts(world, function, &call, own, item->name);
}

Status phase_run_cells(World *world, void *function, ModelCall call, bool changes) {
    TRY(grids_refresh(&world->grids));
    call.grids = world->grids.window;
    model_launch_cells(world->agents.team->device, function, &call);
    world->uncollected = true;
    if (changes) grids_swap(&world->grids);
    return OK;
}
