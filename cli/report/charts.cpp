#include "cli/report/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "cli/report/html.h"

namespace framepipe::cli {
namespace {

constexpr double kChartWidth = 960;
constexpr double kPlotLeft = 140;
constexpr double kPlotRight = 880;
constexpr double kRowHeight = 24;
constexpr double kBarHeight = 18;

/// Maps values to positions.
struct Axis {
  double low;
  double high;
  double from = kPlotLeft;
  double to = kPlotRight;

  double at(double value) const { return from + (to - from) * (value - low) / span(); }
  double span() const { return std::max(high - low, 1e-9); }

  /// A handful of round values.
  std::vector<double> ticks() const {
    double step = std::pow(10, std::floor(std::log10(span())));
    if (span() / step < 2) step /= 5;
    if (span() / step < 4) step /= 2;
    std::vector<double> values;
    for (auto i = std::llround(std::ceil(low / step)); static_cast<double>(i) * step <= high; ++i) {
      values.push_back(static_cast<double>(i) * step);
    }
    return values;
  }
};

std::string svg_text(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" dy="4" text-anchor="{}">{}</text>)", x, y,
                     anchor, escape_html(text));
}

std::string svg_line(double x1, double y1, double x2, double y2) {
  return fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>)", x1, y1, x2, y2);
}

double row_middle(std::size_t row) { return (static_cast<double>(row) + 0.5) * kRowHeight; }

std::string row_label(std::size_t row, std::string_view label) {
  return svg_text(kPlotLeft - 8, row_middle(row), "end", label);
}

std::string svg_bar(std::size_t row, double left, double right, std::string_view style,
                    std::string_view tip) {
  return fmt::format(
      R"(<rect class="{}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{}"><title>{}</title></rect>)",
      style, left, row_middle(row) - kBarHeight / 2, std::max(right - left, 1.0), kBarHeight,
      escape_html(tip));
}

std::string time_grid(const Axis& time, double bottom) {
  std::string svg;
  for (const double tick : time.ticks()) {
    svg += svg_line(time.at(tick), 0, time.at(tick), bottom);
    svg += svg_text(time.at(tick), bottom + kRowHeight / 2, "middle", fmt::format("{:g} s", tick));
  }
  return svg;
}

std::string chart(std::string_view title, std::string_view note, double height,
                  std::string_view content) {
  return fmt::format(R"(<h3>{0}</h3><p>{1}</p>
<svg role="img" aria-label="{0}" viewBox="0 0 {2} {3}">{4}</svg>
)",
                     title, note, kChartWidth, height, content);
}

}  // namespace

std::string throughput_chart(const pipeline::BatchHistory& batches) {
  constexpr double kBottom = 180;
  struct Point {
    double seconds;
    double fps;
  };
  const std::int64_t group = batches.batches_per_step();
  std::vector<Point> points;
  double highest = 0;
  for (const pipeline::BatchHistory::Step& step : batches.steps()) {
    const double seconds = step.end - (points.empty() ? 0 : points.back().seconds);
    points.push_back({step.end, pipeline::per_second(static_cast<double>(step.frames), seconds)});
    highest = std::max(highest, points.back().fps);
  }

  const Axis time{0, points.back().seconds};
  const Axis rate{0, highest, kBottom, kRowHeight / 2};
  std::string svg = time_grid(time, kBottom);
  for (const double tick : rate.ticks()) {
    svg += svg_line(kPlotLeft, rate.at(tick), kPlotRight, rate.at(tick));
    svg += svg_text(kPlotLeft - 8, rate.at(tick), "end", fmt::format("{:g} fps", tick));
  }
  std::string steps;
  double start = 0;
  for (const Point& point : points) {
    steps += fmt::format("{0:.1f},{2:.1f} {1:.1f},{2:.1f} ", time.at(start), time.at(point.seconds),
                         rate.at(point.fps));
    start = point.seconds;
  }
  svg += fmt::format(R"(<polyline points="{}"/>)", steps);
  return chart(
      "Throughput",
      group == 1 ? "A step for each batch." : fmt::format("A step for each {} batches.", group),
      kBottom + kRowHeight, svg);
}

std::string busy_chart(const pipeline::BusyTimes& busy, std::int64_t frames) {
  struct Row {
    pipeline::StageTime time;
    std::string_view style;
  };
  std::vector<Row> rows{{{"decode", busy.decode_ms}, "decode"},
                        {{"upload", busy.upload_ms}, "decode"}};
  for (const pipeline::StageTime& stage : busy.stages) rows.push_back({stage, "chain"});
  rows.push_back({{"download", busy.download_ms}, "encode"});
  rows.push_back({{"encode", busy.encode_ms}, "encode"});

  Axis time{0, 0};
  for (const Row& row : rows) time.high = std::max(time.high, row.time.ms);
  std::string svg;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const pipeline::StageTime& part = rows[i].time;
    const double ms = part.ms / static_cast<double>(frames);
    svg += row_label(i, part.name);
    svg += svg_bar(i, kPlotLeft, time.at(part.ms), rows[i].style,
                   fmt::format("{:.1f} ms in all", part.ms));
    svg += svg_text(time.at(part.ms) + 8, row_middle(i), "start", fmt::format("{:.3f} ms", ms));
  }
  return chart("Time for each stage",
               "For one input frame. The three colours run at once, so the one with the most in "
               "all sets the pace.",
               static_cast<double>(rows.size()) * kRowHeight, svg);
}

std::string timeline_chart(std::span<const pipeline::BatchRecord> batches) {
  constexpr std::size_t kMostBatches = 16;
  struct Phase {
    std::string_view label;
    std::string_view style;
    pipeline::Interval pipeline::BatchRecord::*interval;
  };
  constexpr Phase kPhases[] = {{"decode, upload", "decode", &pipeline::BatchRecord::gathering},
                               {"chain, download", "chain", &pipeline::BatchRecord::running},
                               {"encode", "encode", &pipeline::BatchRecord::encoding}};
  const std::size_t count = std::min(kMostBatches, batches.size());
  const auto shown = batches.subspan((batches.size() - count) / 2, count);
  const Axis time{shown.front().whole.start, shown.back().whole.end};
  const double bottom = std::size(kPhases) * kRowHeight;

  std::string svg = time_grid(time, bottom);
  for (std::size_t row = 0; row < std::size(kPhases); ++row) {
    const Phase& phase = kPhases[row];
    svg += row_label(row, phase.label);
    for (const pipeline::BatchRecord& batch : shown) {
      const pipeline::Interval interval = batch.*phase.interval;
      if (interval.milliseconds() <= 0) continue;
      svg += svg_bar(row, time.at(interval.start), time.at(interval.end),
                     fmt::format("{}{}", phase.style, batch.batch % 2 != 0 ? " odd" : ""),
                     fmt::format("batch {}: {:.2f} ms", batch.batch, interval.milliseconds()));
    }
  }
  return chart(
      "Overlap",
      fmt::format("Batches {} to {}, in alternating shades. Bars above one another ran at once.",
                  shown.front().batch, shown.back().batch),
      bottom + kRowHeight, svg);
}

}  // namespace framepipe::cli
