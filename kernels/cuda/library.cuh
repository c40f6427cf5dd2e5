// NVIDIA's libraries are large, and a node may lack some, so each is loaded when a job first needs it.
#pragma once
#include <dlfcn.h>
#include <string>

// Defines `void *function()`, which gives the library or, if it is absent, null.
#define LIBRARY(function, name, version)                                                          \
    static void *function() {                                                                     \
        static void *library = dlopen((name ".so." + std::to_string(version)).c_str(), RTLD_NOW); \
        return library;                                                                           \
    }

#define SYMBOL(library, name)                                                           \
    [] {                                                                                \
        static auto found = reinterpret_cast<decltype(&name)>(dlsym(library(), #name)); \
        return found;                                                                   \
    }()
