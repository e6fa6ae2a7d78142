// Under Wine, stands in for the LLVM tool whose name it has, by running the one for Linux in LLVM_BIN.
// As on Windows, it takes paths with drives and backslashes, `-###` lists such paths, and messages
// and textual IR have CRLF.

#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { LONGEST = 1 << 15 };

static const char SCRIPT[] =
    "cd \"$1\" && export TMPDIR=\"$2\" && files=\"$3\" && shift 3 || exit\n"
    // A response file that was written for this one job, in which each backslash is doubled.
    "case $2 in @\"$TMPDIR\"*)\n"
    "  sed -i '/coverage-compilation-dir=/b; s|\\\\\\\\|/|g; s|Z:/|/|; s|C:/|" DRIVE_C "/|' \"${2#@}\"\n"
    "esac\n"
    "\"$@\" <\"$files\" >\"$files.out\" 2>\"$files.err\"; status=$?\n"
    "for word; do\n"
    "  case $before$word in -o*.ll) sed -i 's/$/\\r/' \"$word\" 2>/dev/null; esac; before=$word\n"
    "done\n"
    "exit $status";

static char *utf8(const wchar_t *wide) {
  const int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
  char *text = malloc(size);
  WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
  return text;
}

// Drive Z: is the root, and C: is in Wine's own folder.
static char *for_linux(const wchar_t *wide) {
  char *word = utf8(wide), *colon = strstr(word, ":\\"), *path;
  // The second is only written into the coverage map.
  if (strncmp(word, "-D", 2) == 0 || strstr(word, "-fcoverage-compilation-dir="))
    return word;
  if (colon > word) {
    const char *root = toupper(colon[-1]) == 'Z' ? "" : DRIVE_C;
    path = malloc(strlen(word) + strlen(root));
    sprintf(path, "%.*s%s%s", (int)(colon - 1 - word), word, root, colon + 1);
    word = path;
  }
  while ((path = strchr(word, '\\')))
    *path = '/';
  return word;
}

static void copy(FILE *from, FILE *to) {
  for (int byte; (byte = getc(from)) != EOF;)
    putc(byte, to);
}

static int ends_with(const char *start, const char *end, const char *text) {
  return end - start >= strlen(text) && memcmp(end - strlen(text), text, strlen(text)) == 0;
}

// A job is a line of quoted words, of which the first is a tool.
static void print_job(const char *line) {
  const char *tool = strchr(line + 2, '"'), *name = tool;
  char folder[MAX_PATH];
  while (name[-1] != '/' && name[-1] != '"')
    --name;
  GetModuleFileNameA(NULL, folder, sizeof folder);
  strrchr(folder, '\\')[1] = 0;
  fputs(" \"", stderr);
  for (const char *at = folder; *at; ++at)
    *at == '\\' ? fputs("\\\\", stderr) : putc(*at, stderr);
  fprintf(stderr, "%.*s.exe", (int)(tool - name), name);
  int is_path = 0;
  for (const char *at = tool; *at; ++at) {
    if (*at == '/' && (ends_with(line, at, " \"") || ends_with(line, at, "coverage-compilation-dir=")))
      is_path = fputs("Z:", stderr) >= 0;
    is_path &= *at != '"';
    is_path && *at == '/' ? fputs("\\\\", stderr) : putc(*at, stderr);
  }
}

int wmain(int count, wchar_t **given) {
  static wchar_t own[LONGEST], folder[LONGEST], temporary[LONGEST], files[LONGEST], path[LONGEST];
  static char tool[LONGEST], line[1 << 20], messages[BUFSIZ];
  GetModuleFileNameW(NULL, own, LONGEST);
  GetCurrentDirectoryW(LONGEST, folder);
  GetTempPathW(LONGEST, temporary);
  GetTempFileNameW(temporary, L"io", 0, files);
  *wcsrchr(own, L'.') = 0;
  sprintf(tool, "%s/%s", LLVM_BIN, utf8(wcsrchr(own, L'\\') + 1));

  const char *start[] = {"/bin/sh", "-c", SCRIPT, "sh", for_linux(folder), for_linux(temporary), for_linux(files), tool};
  const char **words = memcpy(calloc(count + 8, sizeof *words), start, sizeof start);
  _setmode(0, _O_BINARY);
  _setmode(1, _O_BINARY);
  setvbuf(stderr, messages, _IOFBF, sizeof messages);
  FILE *file = _wfopen(files, L"wb");
  for (int index = 1; index < count; ++index) {
    words[7 + index] = for_linux(given[index]);
    if (wcscmp(given[index], L"-") == 0)
      copy(stdin, file);
  }
  fclose(file);

  // Wine's own way to wait for a program of the host's.
  int (*spawn)(const char **, int) = (void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
  const int status = spawn(words, 1);

  copy(file = _wfopen(wcscat(wcscpy(path, files), L".out"), L"rb"), stdout);
  fclose(file);
  _wremove(path);
  file = _wfopen(wcscat(wcscpy(path, files), L".err"), L"rb");
  while (fgets(line, sizeof line, file))
    strncmp(line, " \"", 2) == 0 ? print_job(line) : (void)fputs(line, stderr);
  fclose(file);
  _wremove(path);
  _wremove(files);
  return status;
}
