      PROGRAM MAIN
      PARAMETER (N = 40)
      DOUBLE PRECISION A(N, N), S
      DATA A /1600 * 1D0/
      CALL FIXED(N, A)
      S = 0
      DO 20 J = 1, N
         DO 10 I = 1, N
            S = S + A(I, J) * (I + 3 * J)
   10    CONTINUE
   20 CONTINUE
      PRINT *, S
      END

      DOUBLE PRECISION FUNCTION TWICE(X)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      TWICE = 2 * X
      END

      SUBROUTINE FIXED(N, A)
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      DIMENSION A(N, *)
      DO 10 I = 1, N ! hmpp: patched; all: patched "DO 10 J = 1, N"
      DO 10 J = 1, N
         FIRSTTEMPORARY = A(I, J) + I
         SECONDTEMPORARY = FIRSTTEMPORARY + J
         THIRDTEMPORARYWITHALONGNAME = SECONDTEMPORARY + 1
   10 A(I, J) = THIRDTEMPORARYWITHALONGNAME
      IF (N .GT. 3) GO TO 20
      A(1, 1) = 0
   20 DO 30 I = 1, N ! all: patched "20 continue"
         IF (I .GT. 9) GO TO 30
         A(I, 2) = TWICE(A(I, 2))
   30 CONTINUE
      DO 40 J = 2, N
      DO 40 I = 1, N ! hmpp: refused "also ends"; all: patched
   40 A(I, J) = A(I, J) + A(I, J - 1)
      DO 50 J = 2, N
         IF (J .EQ. 5) GO TO 50
         DO 50 I = 1, N ! all: refused "jump"
            A(I, J) = A(I, J) - A(I, J - 1)
   50 CONTINUE
	DO60I=1, ! all: patched
     &  N
   60 A(I, 3) = A(I, 3) + 1
      END
