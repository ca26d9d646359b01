"""What each function may touch, alone and with its callees. It errs towards more."""
