int upper(void);

int main(void)
{
    return upper() != 42;
}
