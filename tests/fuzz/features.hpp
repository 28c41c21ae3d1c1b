#pragma once

#include <cmath>

#include "bayeslogit/data/design/dataset.hpp"
#include "harness.hpp"

namespace bayeslogit::fuzzing {

// Takes a table as far as the rows that the fit would see.
inline void expect_sound_features(const DataSource& source, const ModelSpec& spec) {
  Notes notes;
  accepts([&] {
    const Dataset data = read_training_data(source, spec, notes, Context::serial());
    const EncodedRows rows(data, data.encoding);
    BlockScratch scratch;
    for (std::size_t index = 0; index < rows.block_count(); ++index) {
      const RowBlock& block = rows.block(index, scratch);
      for (std::size_t n = 0; n < block.rows; ++n) {
        expect(block.events[n] >= 0 && block.events[n] <= block.trials[n], "events are among the trials");
        for (const kernels::Column& column : block.dense)
          expect(std::isfinite(column.values[n] - column.centre), "a feature is finite");
        for (const CodedFeature& coded : block.coded) {
          expect(coded.index[n] >= 0 && coded.index[n] < rows.shape().coded_size && std::isfinite(coded.value[n]),
                 "a level has a coefficient and a finite value");
        }
      }
    }
  });
  std::ranges::for_each(render(notes, as_flag), expect_plain_text);
}

}  // namespace bayeslogit::fuzzing
