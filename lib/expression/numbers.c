/* Folds operators and functions of numbers, as Python would. */
#include "expression/numbers.h"
#include "math/elementary.h"

#include <complex.h>
#include <math.h>

/* Operators */

static double complex complex_of(const cv_term *term)
{
    return term->number.re + term->number.im * I;
}

static bool compare(cv_operator op, double complex a, double complex b)
{
    switch (op) {
    case CV_OPERATOR_LESS:
        return creal(a) < creal(b);
    case CV_OPERATOR_LESS_OR_EQUAL:
        return creal(a) <= creal(b);
    case CV_OPERATOR_GREATER:
        return creal(a) > creal(b);
    case CV_OPERATOR_GREATER_OR_EQUAL:
        return creal(a) >= creal(b);
    case CV_OPERATOR_EQUAL:
        return a == b;
    default:
        return a != b;
    }
}

/* A root of a negative number is complex. */
static bool is_complex_power(const cv_term *base, const cv_term *exponent)
{
    return base->number.re < 0 && exponent->number.re != floor(exponent->number.re);
}

/* These two are spelled out, because the C library's round differently from one processor to the next. */

static double squared_modulus(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static double complex complex_quotient(double complex a, double complex b)
{
    return a * conj(b) / squared_modulus(b);
}

/* a^b = exp(b (log |a| + i arg a)) */
static double complex complex_power(double complex a, double complex b)
{
    if (a == 0)
        return cv_double_power(0, creal(b));

    double complex log_a = cv_double_log(squared_modulus(a)) / 2 + I * cv_double_angle(creal(a), cimag(a));
    double complex exponent = b * log_a;
    cv_wave wave = cv_double_wave(cimag(exponent));
    return cv_double_exp(creal(exponent)) * (wave.cosine + I * wave.sine);
}

static double complex calculate(cv_operator op, double complex a, double complex b, bool is_complex)
{
    switch (op) {
    case CV_OPERATOR_PLUS:
        return a + b;
    case CV_OPERATOR_MINUS:
        return a - b;
    case CV_OPERATOR_TIMES:
        return a * b;
    case CV_OPERATOR_OVER:
        return is_complex ? complex_quotient(a, b) : creal(a) / creal(b);
    case CV_OPERATOR_FLOOR_OVER:
        return floor(creal(a) / creal(b));
    default:
        return is_complex ? complex_power(a, b) : cv_double_power(creal(a), creal(b));
    }
}

static bool check_operands(cv_operator op, const cv_term *a, const cv_term *b, cv_error *err)
{
    bool is_an_order = op < CV_OPERATOR_EQUAL;
    if (is_an_order && (a->number.is_complex || b->number.is_complex))
        return cv_refuse(err, "complex numbers have no order; compare their abs or their real parts");
    if (op == CV_OPERATOR_MATMUL)
        return cv_refuse(err, "@ multiplies vectors and matrices; for numbers, write *");
    if (op == CV_OPERATOR_FLOOR_OVER && !(cv_term_is_whole_number(a) && cv_term_is_whole_number(b)))
        return cv_refuse(err, "// takes whole numbers, not %s and %s", cv_term_describe(a).text,
                         cv_term_describe(b).text);

    bool divides = op == CV_OPERATOR_OVER || op == CV_OPERATOR_FLOOR_OVER;
    if (divides && complex_of(b) == 0)
        return cv_refuse(err, "this divides by 0");
    return true;
}

bool cv_fold_operation(cv_operator op, const cv_term *a, const cv_term *b, cv_term *result, cv_error *err)
{
    if (!check_operands(op, a, b, err))
        return false;
    if (op <= CV_OPERATOR_NOT_EQUAL) {
        *result = cv_truth_term(compare(op, complex_of(a), complex_of(b)));
        return true;
    }

    bool is_complex = a->number.is_complex || b->number.is_complex;
    if (op == CV_OPERATOR_POWER && is_complex_power(a, b))
        is_complex = true;

    double complex z = calculate(op, complex_of(a), complex_of(b), is_complex);
    if (!isfinite(creal(z)) || !isfinite(cimag(z)))
        return cv_refuse(err, "this number is not finite");

    *result = (cv_term){.kind = CV_TERM_NUMBER, .number = {.re = creal(z), .im = cimag(z), .is_complex = is_complex}};
    return true;
}

/* Functions */

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {
    {"abs", .of_one = fabs},     {"cos", .of_one = cos},     {"exp", .of_one = exp},     {"floor", .of_one = floor},
    {"log", .of_one = log},      {"log10", .of_one = log10}, {"log1p", .of_one = log1p}, {"maximum", .of_two = fmax},
    {"minimum", .of_two = fmin}, {"sin", .of_one = sin},     {"sqrt", .of_one = sqrt},
};

/* NaN if there is no such function. */
static double apply(const char *name, const cv_term *inputs, int count)
{
    for (int i = 0; i < CV_COUNT(functions); i++) {
        if (!cv_equal(name, functions[i].name))
            continue;
        if (count == 1 && functions[i].of_one)
            return functions[i].of_one(inputs[0].number.re);
        if (count == 2 && functions[i].of_two)
            return functions[i].of_two(inputs[0].number.re, inputs[1].number.re);
    }
    return NAN;
}

bool cv_fold_function(const char *name, const cv_term *inputs, int count, cv_term *result)
{
    for (int i = 0; i < count; i++)
        if (!cv_term_is_real_number(&inputs[i]))
            return false;

    *result = cv_real_term(apply(name, inputs, count));
    return isfinite(result->number.re);
}
