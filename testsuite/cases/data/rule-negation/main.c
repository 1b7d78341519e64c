extern int held;
int update(int how);

int main(void)
{
    return update(1) != 2 || held;
}
