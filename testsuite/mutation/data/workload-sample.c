#include <stddef.h>

long evaluate(const char *text, size_t size);
void merge_sort(int *items, size_t count, int (*before)(int, int));

static int less(int a, int b)
{
    return a < b;
}

int workload(void)
{
    static const char formula[] = "#(9*9+$1*6)+-2*&(%1)";
    int items[] = {5, 0, 8, 3, 9, 1, 7, 2, 6, 4};
    int wrong = evaluate(formula, sizeof formula) != 321 - 2 * 76;

    merge_sort(items, 10, less);
    for (int i = 0; i < 10; i++)
        wrong |= items[i] != i;
    return wrong;
}
