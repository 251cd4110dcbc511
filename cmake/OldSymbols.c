/* In place of the few functions that would need a C library after glibc 2.34.
 */

#include <stdint.h>
#include <sys/random.h>

uint32_t __wrap_arc4random(void) {
  uint32_t bits = 0;
  getentropy(&bits, sizeof(bits));
  return bits;
}

#if defined(__x86_64__)
#define FIRST_VERSION "GLIBC_2.2.5"
#else
#define FIRST_VERSION "GLIBC_2.17"
#endif

__asm__(".symver oldHypot, hypot@" FIRST_VERSION);
__asm__(".symver oldHypotf, hypotf@" FIRST_VERSION);
double oldHypot(double x, double y);
float oldHypotf(float x, float y);

double __wrap_hypot(double x, double y) { return oldHypot(x, y); }
float __wrap_hypotf(float x, float y) { return oldHypotf(x, y); }
