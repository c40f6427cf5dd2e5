# Writes embedded.c, with the lists `headers`, `shared` and `models` as the tables of api/code.h.
#
# `shared` are the headers that agent models have in common with the program. Their names get a prefix here, so
# that none can clash with a model's own, in this release or a later one.
set(word "[A-Za-z0-9_]+")
set(own_names "")
foreach(path IN LISTS shared)
  file(READ ${path} text)
  string(REGEX REPLACE "//[^\n]*|/[*]([^*]|[*]+[^*/])*[*]+/" "" text "${text}")
  string(REPLACE ";" " ." text "${text}") # it would separate list items
  string(REGEX MATCHALL "(FORMULA|__device__ inline) ${word} [*]?${word}|\n} ${word}|#define ${word}|constexpr ${word} ${word}"
         declarations "${text}")
  list(TRANSFORM declarations REPLACE ".*[ *]" "")
  string(REGEX MATCHALL "enum {[^}]*}( ${word})?" enums "${text}")
  string(REGEX MATCHALL "[A-Z]${word}" constants "${enums}")
  list(APPEND own_names ${declarations} ${constants})
endforeach()
list(REMOVE_DUPLICATES own_names)

function(embed table pattern names)
  set(rows "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    foreach(name IN LISTS names)
      string(REGEX REPLACE "([^A-Za-z0-9_/])(${name}[^A-Za-z0-9_])" "\\1simgpu_own_\\2" text "${text}")
      string(REGEX REPLACE "([^A-Za-z0-9_/])(${name}[^A-Za-z0-9_])" "\\1simgpu_own_\\2" text "${text}") # neighbours
    endforeach()
    string(HEX "${text}" bytes)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(REGEX MATCH ${pattern} name ${path})
    string(APPEND rows "    {\"${CMAKE_MATCH_1}\", \"${bytes}\"},\n")
  endforeach()
  file(APPEND embedded.c "const SourceFile ${table}[] = {\n${rows}    {0}};\n")
endfunction()

file(WRITE embedded.c "#include \"api/code.h\"\n")
embed(embedded_headers "([^/]+/[^/]+)$" "${own_names}" ${headers} ${shared})
embed(embedded_models "([^/]+)[.]c$" "" ${models})
