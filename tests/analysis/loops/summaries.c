/* Callees that jump backwards are never followed, and so count by their summaries. */
#define N 100
#define AGAIN again: t *= 0.5; if (t > 1) goto again;
double u[N], v[N], rows[N][4];
struct cell { double *link, x, y; } cells[N];
struct wide { struct cell first, second; };
struct job { double *out; int n; };

static double reads_a_global(int i) { double t = u[i]; AGAIN return t; }
static void one_element(double *x) { double t = *x; AGAIN *x = t; }
static void its_neighbour(double *x) { double t = x[1]; AGAIN *x = t; }
static void one_member(struct cell *c) { double t = c->x; AGAIN c->x = t; }
static void through_a_link(struct cell *c) { double t = c->x; AGAIN *c->link = t; }
static void next_row(double (*row)[4]) { double t = row[1][0]; AGAIN row[0][0] = t; }
static void as_wider(struct cell *c) { double t = ((struct wide *)c)->second.x; AGAIN c->x = t; }
static void relinked(struct cell *c) { double t = c->x; AGAIN c->link = u; *c->link += t; }
static void by_a_wrapper(struct cell *c) { double t = 1; AGAIN one_element(&c->x); }
static void run(struct job j) { double t = *j.out; AGAIN *j.out = t; }
static void run_elsewhere(struct job j) { double t = 1; AGAIN j.out = u; *j.out += t; }

void large_callees(void) {
  for (int i = 1; i < N; i++) // expect: dependent
    u[i] = reads_a_global(i - 1);
  for (int i = 1; i < N; i++) // expect: parallel
    v[i] = reads_a_global(i - 1);
  for (int i = 0; i < N; i++) // expect: parallel
    one_element(u + i);
  for (int i = 0; i < N - 1; i++) // expect: dependent
    its_neighbour(u + i);
  for (int i = 0; i < N - 1; i++) // expect: dependent
    next_row(rows + i);
}

void members(void) {
  for (int i = 0; i < N; i++) // expect: parallel
    one_member(cells + i);
  for (int i = 1; i < N; i++) { // expect: parallel
    by_a_wrapper(cells + i);
    v[i] = cells[i - 1].y;
  }
  for (int i = 1; i < N; i++) { // expect: dependent
    by_a_wrapper(cells + i);
    v[i] = cells[i - 1].x;
  }
  for (int i = 0; i < N - 1; i++) // expect: dependent
    as_wider(cells + i);
}

void links(void) {
  for (int i = 0; i < N; i++) // expect: unsafe
    through_a_link(cells + i);
  for (int i = 0; i < N; i++) // expect: dependent
    relinked(cells + i);
}

void by_value(int n, const struct job *jobs) {
  for (int i = 0; i < n; i++) // expect: conditional
    run(jobs[i]);
  for (int i = 0; i < n; i++) // expect: dependent
    run_elsewhere(jobs[i]);
}
