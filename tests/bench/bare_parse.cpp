// usage: bench_bare_parse FILE.dta
// ReadStat's own parse of a Stata file, with a handler that only counts the values.
#include <readstat.h>

#include <cstdio>

int main(int count, char** words) {
  if (count != 2) return 2;
  long values = 0;
  readstat_parser_t* const parser = readstat_parser_init();
  readstat_set_value_handler(parser, [](int, readstat_variable_t*, readstat_value_t, void* total) -> int {
    ++*static_cast<long*>(total);
    return READSTAT_HANDLER_OK;
  });
  // Without this handler the library makes no variables.
  readstat_set_variable_handler(
      parser, [](int, readstat_variable_t*, const char*, void*) -> int { return READSTAT_HANDLER_OK; });
  const readstat_error_t error = readstat_parse_dta(parser, words[1], &values);
  readstat_parser_free(parser);
  std::printf("%ld\n", values);
  return error == READSTAT_OK ? 0 : 1;
}
