# cmake -DROOT=dir -DFILES=a;b -DOUTPUT=file.cpp -P EmbedFiles.cmake
# Writes the definition of embeddedFiles(), which src/api/embedded_files.h declares.

set(index 0)
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" bytes HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${bytes}")
  string(APPEND arrays "constexpr char file${index}[] = {${bytes}0};\n")
  string(APPEND rows "    {\"${name}\", {file${index}, sizeof file${index} - 1}},\n")
  math(EXPR index "${index} + 1")
endforeach()

file(WRITE "${OUTPUT}" "#include \"api/embedded_files.h\"

namespace livepool::admin {
namespace {
${arrays}constexpr EmbeddedFile files[] = {
${rows}};
}  // namespace

std::span<const EmbeddedFile> embeddedFiles() { return files; }

}  // namespace livepool::admin
")
