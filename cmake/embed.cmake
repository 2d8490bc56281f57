# Writes OUTPUT, a C file that holds each file under FOLDER and the file OPENAPI, for
# src/transports/http/console.c to serve.
file(GLOB_RECURSE names RELATIVE ${FOLDER} ${FOLDER}/*.html ${FOLDER}/*.css ${FOLDER}/*.js
     ${FOLDER}/*.svg)

set(arrays "")
set(entries "")

macro(embed name path)
    string(MAKE_C_IDENTIFIER "file_${name}" array)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${hex})
    string(APPEND arrays "static const unsigned char ${array}[] = { ${bytes} };\n")
    string(APPEND entries "    { \"${name}\", { (const char *)${array}, sizeof ${array} } },\n")
endmacro()

foreach(name ${names})
    embed(${name} ${FOLDER}/${name})
endforeach()
embed(openapi.yaml ${OPENAPI})

file(WRITE ${OUTPUT} "#include \"transports/http/console.h\"\n\n${arrays}\n"
     "const struct console_file console_files[] = {\n${entries}    { 0 },\n};\n")
