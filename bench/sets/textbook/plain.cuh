// The twins of plain.go.

KERNEL matvec(int rows, int cols, IN(float) a, IN(float) x, OUT(float) y) {
  int i = global_x();
  if (i >= rows) return;
  float sum = 0;
  for (int j = 0; j < cols; j++) sum += a[i * cols + j] * x[j];
  y[i] = sum;
}

KERNEL flip(int rows, int cols, IN(float) in, OUT(float) out) {
  int x = global_x(), y = global_y();
  if (x < cols && y < rows) out[x * rows + y] = in[y * cols + x];
}

KERNEL gemm_nt(int rows, int cols, int depth, IN(float) a, IN(float) b, OUT(float) c) {
  int j = global_x(), i = global_y();
  if (i >= rows || j >= cols) return;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[j * depth + k];
  c[i * cols + j] = sum;
}

KERNEL floyd(int n, int k, OUT(int) distance) {
  int j = global_x(), i = global_y();
  if (i >= n || j >= n) return;
  int through = distance[i * n + k] + distance[k * n + j];
  if (through < distance[i * n + j]) distance[i * n + j] = through;
}

KERNEL pool(int n, int height, int width, int size, IN(float) in, OUT(float) out) {
  int i = global_x();
  if (i >= n) return;
  int out_height = height / size, out_width = width / size;
  int x = i % out_width, y = i / out_width % out_height, channel = i / (out_width * out_height);
  float top = -FLT_MAX;
  for (int dy = 0; dy < size; dy++)
    for (int dx = 0; dx < size; dx++) top = fmaxf(top, in[(channel * height + y * size + dy) * width + x * size + dx]);
  out[i] = top;
}

KERNEL unfold(int channels, int height, int width, int size, IN(float) in, OUT(float) out) {
  int i = global_x();
  if (i >= channels * height * width) return;
  int x = i % width, y = i / width % height, channel = i / (width * height);
  for (int dy = 0; dy < size; dy++) {
    for (int dx = 0; dx < size; dx++) {
      int sy = y + dy - size / 2, sx = x + dx - size / 2;
      float v = 0;
      if (sy >= 0 && sy < height && sx >= 0 && sx < width) v = in[(channel * height + sy) * width + sx];
      out[(((channel * size + dy) * size + dx) * height + y) * width + x] = v;
    }
  }
}

KERNEL embed(int n, int dims, IN(int) tokens, IN(float) table, OUT(float) out) {
  int i = global_x();
  if (i < n) out[i] = table[tokens[i / dims] * dims + i % dims];
}

KERNEL adam(int n, float rate, IN(float) gradient, OUT(float) weight, OUT(float) mean, OUT(float) square) {
  for (int i = global_x(); i < n; i += gridDim.x * blockDim.x) {
    float g = gradient[i];
    mean[i] = 0.9f * mean[i] + 0.1f * g;
    square[i] = 0.999f * square[i] + 0.001f * g * g;
    weight[i] -= rate * mean[i] / (sqrtf(square[i]) + 1e-8f);
  }
}

KERNEL fir(int n, int count, IN(float) taps, IN(float) in, OUT(float) out) {
  int i = global_x();
  if (i >= n) return;
  float sum = 0;
  for (int k = 0; k < count; k++)
    if (i - k >= 0) sum += taps[k] * in[i - k];
  out[i] = sum;
}

KERNEL butterfly(int n, int half, IN(float2) roots, OUT(float2) data) {
  int i = global_x();
  if (i >= n / 2) return;
  int k = i % half;
  int lo = (i - k) * 2 + k;
  float2 a = data[lo], b = data[lo + half], w = roots[k];
  float2 turned = {w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x};
  data[lo] = {a.x + turned.x, a.y + turned.y};
  data[lo + half] = {a.x - turned.x, a.y - turned.y};
}

KERNEL bitonic(int n, int j, int k, OUT(uint32_t) keys) {
  int i = global_x(), other = i ^ j;
  if (i >= n || other <= i) return;
  uint32_t a = keys[i], b = keys[other];
  if (((i & k) == 0) == (a > b)) {
    keys[i] = b;
    keys[other] = a;
  }
}

KERNEL scan(IN(int) in, OUT(int) out) {
  __shared__ int sums[256];
  int id = threadIdx.x, i = global_x();
  sums[id] = in[i];
  __syncthreads();
  for (int step = 1; step < 256; step *= 2) {
    int before = 0;
    if (id >= step) before = sums[id - step];
    __syncthreads();
    sums[id] += before;
    __syncthreads();
  }
  out[i] = sums[id];
}

KERNEL grey(int n, IN(uint8_t) rgb, OUT(uint8_t) out) {
  int i = global_x();
  if (i < n) out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}

KERNEL bilateral(int rows, int cols, int radius, IN(float) in, OUT(float) out) {
  int x = global_x(), y = global_y();
  if (x >= cols || y >= rows) return;
  float centre = in[y * cols + x], sum = 0, weights = 0;
  for (int dy = -radius; dy <= radius; dy++) {
    for (int dx = -radius; dx <= radius; dx++) {
      if (y + dy < 0 || y + dy >= rows || x + dx < 0 || x + dx >= cols) continue;
      float v = in[(y + dy) * cols + x + dx];
      float weight = expf(-0.1f * (dx * dx + dy * dy) - 8 * (v - centre) * (v - centre));
      sum += weight * v;
      weights += weight;
    }
  }
  out[y * cols + x] = sum / weights;
}

KERNEL hotspot(int n, IN(double) power, IN(double) in, OUT(double) out) {
  int x = global_x(), y = global_y();
  if (x >= n || y >= n) return;
  double here = in[y * n + x];
  double west = here, east = here, north = here, south = here;
  if (x > 0) west = in[y * n + x - 1];
  if (x < n - 1) east = in[y * n + x + 1];
  if (y > 0) north = in[(y - 1) * n + x];
  if (y < n - 1) south = in[(y + 1) * n + x];
  out[y * n + x] = here + 0.1 * (power[y * n + x] + west + east + north + south - 4 * here);
}

KERNEL potential(int n, IN(float4) bodies, OUT(float) out) {
  int i = global_x();
  if (i >= n) return;
  float4 own = bodies[i];
  float sum = 0;
  for (int j = 0; j < n; j++) {
    float4 b = bodies[j];
    if (j != i) {
      float dx = b.x - own.x, dy = b.y - own.y, dz = b.z - own.z;
      sum += b.w / sqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
    }
  }
  out[i] = sum;
}

struct Ball {
  float place[3], velocity[3];
};

KERNEL bounce(int n, float dt, OUT(Ball) balls) {
  int i = global_x();
  if (i >= n) return;
  Ball* b = &balls[i];
  for (int axis = 0; axis < 3; axis++) {
    b->place[axis] += dt * b->velocity[axis];
    if (b->place[axis] < 0 || b->place[axis] > 1) b->velocity[axis] = -b->velocity[axis];
  }
}

KERNEL lookup(int n, uint32_t size, IN(uint32_t) table, IN(uint32_t) keys, OUT(int) places) {
  int i = global_x();
  if (i >= n) return;
  uint32_t place = keys[i] * 2654435761u % size;
  while (table[place] != keys[i] && table[place] != 0) place = (place + 1) % size;
  places[i] = place;
}

KERNEL ellpack(int rows, int width, IN(int) columns, IN(double) values, IN(double) x, OUT(double) y) {
  int row = global_x();
  if (row >= rows) return;
  double sum = 0;
  for (int k = 0; k < width; k++) {
    int column = columns[k * rows + row];
    if (column >= 0) sum += values[k * rows + row] * x[column];
  }
  y[row] = sum;
}

KERNEL shuffle(int rows, int cols, IN(int) order, IN(float) in, OUT(float) out) {
  int x = global_x();
  if (x >= cols) return;
  for (int y = 0; y < rows; y++) out[y * cols + x] = in[order[y * cols + x]];
}

KERNEL thomas(int n, int systems, IN(float) lower, IN(float) diagonal, IN(float) upper, OUT(float) x) {
  int s = global_x();
  if (s >= systems) return;
  float factor[32];
  factor[0] = upper[s] / diagonal[s];
  x[s] = x[s] / diagonal[s];
  for (int i = 1; i < n; i++) {
    int at = i * systems + s;
    float pivot = diagonal[at] - lower[at] * factor[i - 1];
    factor[i] = upper[at] / pivot;
    x[at] = (x[at] - lower[at] * x[at - systems]) / pivot;
  }
  for (int i = n - 2; i >= 0; i--) x[i * systems + s] -= factor[i] * x[(i + 1) * systems + s];
}

KERNEL nearest(int n, int count, IN(float) points, IN(float) queries, OUT(float) out) {
  int i = global_x();
  if (i >= n) return;
  float best[8];
  for (int k = 0; k < 8; k++) best[k] = FLT_MAX;
  for (int j = 0; j < count; j++) {
    float distance = (points[j] - queries[i]) * (points[j] - queries[i]);
    if (distance >= best[7]) continue;
    int k = 7;
    for (; k > 0 && best[k - 1] > distance; k--) best[k] = best[k - 1];
    best[k] = distance;
  }
  out[i] = best[7];
}

KERNEL matches(int lines, IN(uint8_t) next, IN(uint8_t) text, IN(int) start, OUT(int) counts) {
  int line = global_x();
  if (line >= lines) return;
  int state = 0, count = 0;
  for (int i = start[line]; i < start[line + 1]; i++) {
    state = next[state * 256 + text[i]];
    if (state == 1) count++;
  }
  counts[line] = count;
}

KERNEL collatz(int size, OUT(int) steps) {
  int i = global_x();
  if (i >= size) return;
  int count = 0;
  for (int64_t n = i + 1; n != 1; count++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  steps[i] = count;
}

KERNEL project(int rows, int cols, int angles, int detectors, IN(float) cosines, IN(float) sines, IN(float) rays,
               OUT(float) image) {
  int x = global_x(), y = global_y();
  if (x >= cols || y >= rows) return;
  float sum = 0;
  for (int a = 0; a < angles; a++) {
    float position = (x - cols / 2) * cosines[a] + (y - rows / 2) * sines[a] + detectors / 2;
    int d = position;
    if (d >= 0 && d < detectors - 1) {
      float share = position - d;
      sum += (1 - share) * rays[a * detectors + d] + share * rays[a * detectors + d + 1];
    }
  }
  image[y * cols + x] = sum;
}
