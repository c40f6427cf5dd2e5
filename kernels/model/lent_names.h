/* Ordinary names that our own code or the C library uses, and that a model may want for its helpers and
 * types. Included once, this lends them to the model under other spellings; included again, it takes them
 * back. */
#ifndef SIMGPU_NAMES_LENT
#define SIMGPU_NAMES_LENT
#define agent_column(...) model_agent_column(__VA_ARGS__)
#define atomic_add(...) model_atomic_add(__VA_ARGS__)
#define atomic_raise(...) model_atomic_raise(__VA_ARGS__)
#define bits_of(...) model_bits_of(__VA_ARGS__)
#define gamma(...) model_gamma(__VA_ARGS__)
#define random(...) model_random(__VA_ARGS__)
#define cell_layers(...) model_cell_layers(__VA_ARGS__)
#define divide_up(...) model_divide_up(__VA_ARGS__)
#define draw_normal(...) model_draw_normal(__VA_ARGS__)
#define draw_uniform(...) model_draw_uniform(__VA_ARGS__)
#define exact_add(...) model_exact_add(__VA_ARGS__)
#define exact_value(...) model_exact_value(__VA_ARGS__)
#define larger(...) model_larger(__VA_ARGS__)
#define philox(...) model_philox(__VA_ARGS__)
#define power_of_two(...) model_power_of_two(__VA_ARGS__)
#define smaller(...) model_smaller(__VA_ARGS__)
#define warp_sum(...) model_warp_sum(__VA_ARGS__)
#define AgentBirth OwnAgentBirth
#define AgentClaim OwnAgentClaim
#define CellGrid OwnCellGrid
#define Draws OwnDraws
#define Philox OwnPhilox
#define Precision OwnPrecision
#define Slice OwnSlice
#else
#undef agent_column
#undef atomic_add
#undef atomic_raise
#undef bits_of
#undef gamma
#undef random
#undef cell_layers
#undef divide_up
#undef draw_normal
#undef draw_uniform
#undef exact_add
#undef exact_value
#undef larger
#undef philox
#undef power_of_two
#undef smaller
#undef warp_sum
#undef AgentBirth
#undef AgentClaim
#undef CellGrid
#undef Draws
#undef Philox
#undef Precision
#undef Slice
#endif
