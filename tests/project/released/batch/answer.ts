(6 as number) * 7
