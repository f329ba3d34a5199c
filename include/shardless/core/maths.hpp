#pragma once

#include <concepts>

/// Elementary functions that give the same bits on every CPU, which those of <cmath> do not. Special cases
/// and argument types follow <cmath>: floats give a float, and any other numbers a double.
namespace shardless::maths {

double sin(double radians);
double cos(double radians);
double tan(double radians);
double asin(double x);
double acos(double x);
double atan(double x);
double atan2(double y, double x);
double exp(double x);
double log(double x);
double pow(double base, double exponent);

template <class T>
concept Number = std::integral<T> || std::same_as<T, float> || std::same_as<T, double>;

inline float sin(float radians) { return static_cast<float>(sin(double{radians})); }
inline float cos(float radians) { return static_cast<float>(cos(double{radians})); }
inline float tan(float radians) { return static_cast<float>(tan(double{radians})); }
float asin(float x);
float acos(float x);
inline float atan(float x) { return static_cast<float>(atan(double{x})); }
inline float atan2(float y, float x) { return static_cast<float>(atan2(double{y}, double{x})); }
inline float exp(float x) { return static_cast<float>(exp(double{x})); }
float log(float x);
float pow(float base, float exponent);

double sin(std::integral auto radians) { return sin(static_cast<double>(radians)); }
double cos(std::integral auto radians) { return cos(static_cast<double>(radians)); }
double tan(std::integral auto radians) { return tan(static_cast<double>(radians)); }
double asin(std::integral auto x) { return asin(static_cast<double>(x)); }
double acos(std::integral auto x) { return acos(static_cast<double>(x)); }
double atan(std::integral auto x) { return atan(static_cast<double>(x)); }
double atan2(Number auto y, Number auto x) { return atan2(static_cast<double>(y), static_cast<double>(x)); }
double exp(std::integral auto x) { return exp(static_cast<double>(x)); }
double log(std::integral auto x) { return log(static_cast<double>(x)); }
double pow(Number auto base, Number auto exponent) {
  return pow(static_cast<double>(base), static_cast<double>(exponent));
}

}  // namespace shardless::maths
