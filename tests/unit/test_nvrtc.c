/* NVRTC needs no card, so the CUDA side of every built-in model is compiled wherever the module is built.
 * Usage: test_nvrtc MODULE_FOLDER; the code is written to the current folder. */
#include "check.h"
#include "device/module.h"
#include <stdio.h>
#include <string.h>

static const Backend *backend;
static const char *card = "sm_90";

static bool compile(const char *name, const char *model, bool single, char *log, size_t log_size) {
    char *text = NULL, path[128];
    snprintf(path, sizeof path, "%s-%s.cubin", name, single ? "f32" : "f64");
    REQUIRE(asprintf(&text,
                     "#define SIMGPU_DYNAMIC %d\n#define SIMGPU_REAL %s\n#define SIMGPU_BOUNDARIES(call) %d\n"
                     "#define SIMGPU_LINKED %d\n%s\n#line 1 "
                     "\"mine.c\"\n%s\n#include <model/entries.h>\n",
                     strstr(model, "claim(") != NULL, single ? "float" : "double", single ? 0 : 7,
                     strstr(model, "FOR_LINKED(") != NULL, single ? "" : "#define SIMGPU_ENSEMBLE",
                     model) > 0,
            "out of memory");
    bool compiled =
        backend->compiler->compile(&(Build){text, embedded_headers, single}, card, path, log, log_size);
    free(text);
    return compiled;
}

static TEST(built_in_models_compile) {
    char log[4096];
    for (const SourceFile *model = embedded_models; model->name; ++model)
        for (int single = 0; single < 2; ++single)
            REQUIRE(compile(model->name, model->text, single, log, sizeof log), "%s: %s", model->name, log);
}

static TEST(an_error_names_the_line) {
    char log[4096];
    assert_false(compile("broken", "#define DIM 0\n#include <simgpu/agent.h>\nINIT { nonsense; }", true, log,
                         sizeof log));
    assert_non_null(strstr(log, "mine.c(3): error: "));
}

static TEST(a_card_that_is_newer_than_nvrtc_gets_ptx) {
    char log[4096], text[4096] = "";
    card = "sm_990";
    REQUIRE(compile("future", embedded_models->text, true, log, sizeof log), "%s", log);
    FILE *file = fopen("future-f32.cubin", "re");
    REQUIRE(file && fread(text, 1, sizeof text - 1, file), "no code was written");
    fclose(file);
    assert_non_null(strstr(text, ".target sm_"));
}

int main(int argc, char **argv) {
    if (argc != 2 || setenv("SIMGPU_MODULE_PATH", argv[1], true) != 0 || module_load_gpu(&backend) != OK)
        return EXIT_FAILURE;
    const struct CMUnitTest tests[] = {cmocka_unit_test(built_in_models_compile),
                                       cmocka_unit_test(an_error_names_the_line),
                                       cmocka_unit_test(a_card_that_is_newer_than_nvrtc_gets_ptx)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
