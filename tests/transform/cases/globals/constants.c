double gravity = 1, weights[2];
