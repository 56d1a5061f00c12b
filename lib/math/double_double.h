/* A number as the sum of two doubles, which has about 106 bits. The functions of doubles.h use it where a double alone
 * would lose their last digits. */
#ifndef CV_MATH_DOUBLE_DOUBLE_H
#define CV_MATH_DOUBLE_DOUBLE_H

#include "math/formula.h"

/* `high` is the number, rounded. */
typedef struct {
    double high, low;
} cv_dd;

CV_FORMULA cv_dd cv_dd_of(double high, double low)
{
    cv_dd x = {high, low};
    return x;
}

/* a + b, exactly (Knuth's two-sum). */
CV_FORMULA cv_dd cv_dd_sum(double a, double b)
{
    double sum = a + b;
    double of_b = sum - a;
    double of_a = sum - of_b;
    return cv_dd_of(sum, (a - of_a) + (b - of_b));
}

CV_FORMULA cv_dd cv_dd_add(cv_dd a, cv_dd b)
{
    cv_dd sum = cv_dd_sum(a.high, b.high);
    return cv_dd_sum(sum.high, sum.low + (a.low + b.low));
}

CV_FORMULA cv_dd cv_dd_mul(cv_dd a, cv_dd b)
{
    double product = a.high * b.high;
    double lost = fma(a.high, b.high, -product);
    return cv_dd_sum(product, lost + (a.high * b.low + a.low * b.high));
}

CV_FORMULA cv_dd cv_dd_times(cv_dd a, double b)
{
    return cv_dd_mul(a, cv_dd_of(b, 0));
}

CV_FORMULA cv_dd cv_dd_div(cv_dd a, cv_dd b)
{
    double quotient = a.high / b.high;
    double remainder = fma(-quotient, b.high, a.high) + (a.low - quotient * b.low);
    return cv_dd_sum(quotient, remainder / b.high);
}

#endif
