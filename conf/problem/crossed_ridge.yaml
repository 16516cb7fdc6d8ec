description: two crossed ridges and a hill, to approximate
family: crossed_ridge
