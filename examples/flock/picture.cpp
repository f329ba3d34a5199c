#include "picture.hpp"

#include <shardless/core/error.hpp>

#include <png.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>

#include "bird.hpp"

namespace flock {
namespace {

using namespace shardless;
using Colour = std::array<std::uint8_t, 3>;

constexpr int pixels = 1024;
constexpr Colour sky{12, 16, 28};
constexpr Colour border{255, 255, 255};

struct Canvas {
  double side;
  std::vector<Colour> colours = std::vector<Colour>(pixels * pixels, sky);

  int pixel(double coordinate) const {
    return static_cast<int>(std::clamp(coordinate / side * pixels, 0.0, pixels - 1.0));
  }

  void fill(int left, int top, int right, int bottom, Colour colour) {
    for (int y = top; y <= std::min(bottom, pixels - 1); ++y) {
      for (int x = left; x <= std::min(right, pixels - 1); ++x) colours[y * pixels + x] = colour;
    }
  }
};

Colour colour_of(Vec2 heading) {
  const auto towards = [&](float x, float y) {
    return static_cast<std::uint8_t>(150 + 100 * dot(heading, Vec2{x, y}));
  };
  return {towards(1, 0), towards(-0.5F, 0.866F), towards(-0.5F, -0.866F)};
}

void save(const std::string& path, const Canvas& canvas) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = image.height = pixels;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<char> bytes(size);
  // Through memory, because libpng deletes a file that it fails to write, whatever that file was.
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, canvas.colours.data(), 0, nullptr) == 0) {
    throw Error{"cannot encode " + path + ": " + image.message};
  }
  std::ofstream file{path, std::ios::binary};
  file.write(bytes.data(), static_cast<std::streamsize>(size));
  file.close();
  if (!file) throw Error{"cannot write " + path + ": " + std::strerror(errno)};
}

}  // namespace

void write_picture(const std::string& path, const World& world, double side) {
  Canvas canvas{side};
  const int extra = world.size() < 30'000 ? 1 : 0;
  world.each<const Position, const Velocity>(
      [&](EntityId, const Position& position, const Velocity& velocity) {
        const int x = canvas.pixel(position.x);
        const int y = canvas.pixel(position.y);
        canvas.fill(x, y, x + extra, y + extra, colour_of(velocity.value));
      });
  for (const CellInfo& cell : world.cells()) {
    const int left = canvas.pixel(cell.bounds.min.x);
    const int top = canvas.pixel(cell.bounds.min.y);
    const int right = canvas.pixel(cell.bounds.max.x);
    const int bottom = canvas.pixel(cell.bounds.max.y);
    for (const int y : {top, bottom}) canvas.fill(left, y, right, y, border);
    for (const int x : {left, right}) canvas.fill(x, top, x, bottom, border);
  }
  save(path, canvas);
}

}  // namespace flock
