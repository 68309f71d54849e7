#include "libsort/sort/run_maker.h"

#include "libsort/format/run_writer.h"

namespace spillway {
namespace {

// How often a long merge looks up from its work.
constexpr std::uint64_t kRecordsPerStep = 16384;

}  // namespace

std::shared_ptr<const Cutoff> make_cutoff(const Schema& schema, std::string_view record) {
  auto cutoff = std::make_shared<Cutoff>();
  record.copy(cutoff->buffer.append(record.size()), record.size());
  std::optional<Keyed> keyed;
  cutoff->buffer.seal(schema, keyed);
  cutoff->keyed = *keyed;
  return cutoff;
}

RunMaker::RunMaker(Context& context, const MergeRules& rules,
                   std::vector<const SortedInput*> inputs)
    : context_(context),
      merge_(rules, std::move(inputs)),
      directory_(context.temp.next_directory()) {}

unsigned RunMaker::split(unsigned threads, unsigned member) {
  merge_.split({.threads = threads, .sample_bytes = context_.plan.sample_bytes},
               context_.workspace(member));
  parts_.resize(merge_.ranges());
  return static_cast<unsigned>(std::min<std::size_t>(threads, merge_.ranges()));
}

bool RunMaker::work(unsigned member, bool reports_progress) {
  std::size_t done = 0;
  {
    Workspace& workspace = context_.workspace(member);
    RangeCursor cursor(merge_, workspace, context_.meter);
    std::optional<std::size_t> range = cursor.next_range();
    if (!range) return false;
    const MergeRules& rules = merge_.rules();
    RunWriter writer(rules.schema, context_.plan.run, workspace, context_.temp.lease(directory_));
    for (; range; range = cursor.next_range(), ++done) {
      std::string_view record;
      for (std::uint64_t bytes = 0; cursor.next(record);) {
        writer.append(record);
        bytes += record.size();
        if (cursor.given() % kRecordsPerStep != 0) continue;
        context_.team.throw_if_failed();
        context_.meter.advance(reports_progress ? std::exchange(bytes, 0) : 0);
      }
      if (cursor.given() == rules.limit) cutoff_ = make_cutoff(rules.schema, record);
      parts_[*range] = writer.finish();
    }
  }
  // Counted only now, when this member's buffers are freed and its file is given back.
  return (completed_ += done) == parts_.size();
}

std::unique_ptr<Run> RunMaker::finish() {
  std::vector<Segment> segments;
  for (const std::vector<Segment>& part : parts_) {
    segments.insert(segments.end(), part.begin(), part.end());
  }
  auto run = std::make_unique<Run>(merge_.rules().schema, context_.plan.run, std::move(segments));
  context_.meter.spilled_records += run->extent().records;
  return run;
}

}  // namespace spillway
