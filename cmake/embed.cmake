# Writes OUTPUT, a C file that holds each file under FOLDER and the files OPENAPI and CHINESE,
# for src/transports/http/console.c to serve. src/base/language/translate.c reads the last too.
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
embed(chinese.json ${CHINESE})

file(WRITE ${OUTPUT} "#include \"base/language/translate.h\"\n"
     "#include \"transports/http/console.h\"\n\n${arrays}\n"
     "const struct slice chinese_catalogue = "
     "{ (const char *)file_chinese_json, sizeof file_chinese_json };\n"
     "const struct console_file console_files[] = {\n${entries}    { 0 },\n};\n")
