#include "app/program.h"

int main(int argc, char **argv) {
    return simgpu_main(argc, argv);
}
