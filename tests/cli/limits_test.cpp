// Each limit, from just inside and just outside.
#include "harness/program.hpp"

namespace bayeslogit::testing {
namespace {

// `fill N BYTE` prints the byte N times.
const std::string fill = R"sh(fill() { head -c "$1" /dev/zero | tr '\0' "$2"; }; )sh";

TEST_CASE("a record may have 16 MiB") {
  const Shell shell;
  const auto train_with_record_of = [](const std::string& bytes) {
    return fill + "(echo x,y,note; seq 200 | sed 's/.$/&,0,/; s/3,0/3,1/'; printf 1,0,; fill $((" + bytes +
           " - 4)) a; echo) >d.csv; bayeslogit train d.csv -f 'y ~ x' --json";
  };
  CHECK(shell.run(train_with_record_of("16 * 2**20")).number("/rows/used") == 201);
  shell.refuses(1, train_with_record_of("16 * 2**20 + 1"), {"line 202", "16 MiB"});
  shell.refuses(1, fill + "(fill $((16 * 2**20 - 1)) a; printf ',y\\n1,0\\n2,1\\n') >d.csv; bayeslogit train d.csv",
                {"16 MiB"});
}

// Work that is quadratic in the columns would take minutes here.
TEST_CASE("files of 100,000 columns are matched by name, in any letter case") {
  const Shell shell;
  shell.run("(printf y; seq -f ,c%g 99999; echo ';0'; seq -f ,%g 99999) | tr -d '\\n' | tr ';' '\\n' >a.csv");
  shell.run("sed 'y/c/C/; s/^0,1,/1,5,/' a.csv >b.csv");
  CHECK(shell.run("bayeslogit train a.csv b.csv -f 'y ~ c1' --json").number("/rows/used") == 2);
  shell.refuses(1, "sed 's/$/,9/' a.csv | bayeslogit predict", {"100,000 columns"});
  shell.refuses(1, fill + "(cat $DATA/pima.csv; printf 1; fill 1000000 ,) | bayeslogit train -",
                {"line 534", "100,000 columns"});
}

TEST_CASE("20,001 coefficients are refused where they need a dense matrix") {
  const Shell shell;
  shell.refuses(1,
                "(printf y; seq -f ,c%g 20000; echo ';0'; seq -f ,%g 20000; echo ';1'; "
                "seq -f ,-%g 20000) | tr -d '\\n' | tr ';' '\\n' | bayeslogit train - --prior flat",
                {"20,001 coefficients", "limit of 20,000", "leave out terms."});
}

TEST_CASE("a model file may be nested 64 deep") {
  const Shell shell;
  shell.run("bayeslogit train $DATA/pima.csv -q -o m.json");
  const auto predict_with_depth = [](int depth) {
    const std::string arrays = std::string(depth - 1, '[') + "0" + std::string(depth - 1, ']');
    return "sed '1s/$/\"extra\": " + arrays + ",/' m.json >deep.json; bayeslogit predict -m deep.json $DATA/pima.csv";
  };
  CHECK(shell.run(predict_with_depth(64)).numbers("p").size() == 532);
  shell.refuses(1, predict_with_depth(65), {"limit of 64"});
}

}  // namespace
}  // namespace bayeslogit::testing
