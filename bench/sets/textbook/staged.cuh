// The twins of staged.go.

KERNEL blur(int rows, int cols, IN(float) in, OUT(float) out) {
  __shared__ float tile[20][20];
  int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 16 - 2, top = blockIdx.y * 16 - 2;
  for (int i = ty; i < 20; i += 16) {
    for (int j = tx; j < 20; j += 16) {
      int y = top + i, x = left + j;
      tile[i][j] = y >= 0 && y < rows && x >= 0 && x < cols ? in[y * cols + x] : 0;
    }
  }
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 5; j++) sum += tile[ty + i][tx + j];
  int x = global_x(), y = global_y();
  if (x < cols && y < rows) out[y * cols + x] = sum * 0.04f;
}

KERNEL dct(int width, IN(float) basis, IN(uint8_t) pixels, OUT(float) out) {
  __shared__ float square[8][8], rows[8][8];
  int u = threadIdx.x, v = threadIdx.y, at = global_y() * width + global_x();
  square[v][u] = pixels[at] - 128.0f;
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 8; k++) sum += square[v][k] * basis[u * 8 + k];
  rows[v][u] = sum;
  __syncthreads();
  sum = 0;
  for (int k = 0; k < 8; k++) sum += rows[k][u] * basis[v * 8 + k];
  out[at] = sum;
}

KERNEL fft(IN(float2) roots, IN(float2) in, OUT(float2) out) {
  __shared__ float2 data[512];
  int id = threadIdx.x, first = blockIdx.x * 512;
  for (int i = id; i < 512; i += 256) data[__brev(i) >> 23] = in[first + i];
  __syncthreads();
  for (int half = 1; half < 512; half *= 2) {
    int k = id & (half - 1), lo = (id - k) * 2 + k;
    float2 a = data[lo], b = data[lo + half], w = roots[k * (256 / half)];
    float2 turned = {w.x * b.x - w.y * b.y, w.x * b.y + w.y * b.x};
    data[lo] = {a.x + turned.x, a.y + turned.y};
    data[lo + half] = {a.x - turned.x, a.y - turned.y};
    __syncthreads();
  }
  for (int i = id; i < 512; i += 256) out[first + i] = data[i];
}

KERNEL sort_runs(IN(uint32_t) in, OUT(uint32_t) out) {
  __shared__ uint32_t keys[256];
  int id = threadIdx.x;
  keys[id] = in[global_x()];
  __syncthreads();
  for (int k = 2; k <= 256; k *= 2) {
    for (int j = k / 2; j > 0; j /= 2) {
      int other = id ^ j;
      if (other > id && ((id & k) == 0) == (keys[id] > keys[other])) {
        uint32_t own = keys[id];
        keys[id] = keys[other];
        keys[other] = own;
      }
      __syncthreads();
    }
  }
  out[global_x()] = keys[id];
}

KERNEL descend(int rows, int cols, IN(int) wall, OUT(int) out) {
  __shared__ int costs[2][256];
  int id = threadIdx.x, x = global_x();
  costs[0][id] = wall[x];
  __syncthreads();
  for (int y = 1; y < rows; y++) {
    const int* above = costs[(y - 1) % 2];
    costs[y % 2][id] = wall[y * cols + x] + min(min(above[max(id - 1, 0)], above[id]), above[min(id + 1, 255)]);
    __syncthreads();
  }
  out[x] = costs[(rows - 1) % 2][id];
}

KERNEL warp_rows(int rows, IN(int) start, IN(int) columns, IN(float) values, IN(float) x, OUT(float) y) {
  int row = global_x() / 32, lane = threadIdx.x % 32;
  if (row >= rows) return;
  float sum = 0;
  for (int e = start[row] + lane; e < start[row + 1]; e += 32) sum += values[e] * x[columns[e]];
  for (int delta = 16; delta > 0; delta /= 2) sum += __shfl_down_sync(~0u, sum, delta);
  if (lane == 0) y[row] = sum;
}

KERNEL attend(int length, IN(float) queries, IN(float) keys, IN(float) values, OUT(float) out) {
  int i = global_x(), head = global_y();
  float query[16], sum[16] = {};
  for (int d = 0; d < 16; d++) query[d] = queries[(head * length + i) * 16 + d];
  float top = -FLT_MAX, total = 0;
  for (int j = 0; j <= i; j++) {
    float score = 0;
    for (int d = 0; d < 16; d++) score += query[d] * keys[(head * length + j) * 16 + d];
    float next = fmaxf(top, score), fade = expf(top - next), weight = expf(score - next);
    top = next;
    total = total * fade + weight;
    for (int d = 0; d < 16; d++) sum[d] = sum[d] * fade + weight * values[(head * length + j) * 16 + d];
  }
  for (int d = 0; d < 16; d++) out[(head * length + i) * 16 + d] = sum[d] / total;
}

__device__ uint32_t rotate(uint32_t x, int n) { return x << n | x >> (32 - n); }

__device__ void quarter_round(uint32_t* s, int a, int b, int c, int d) {
  s[a] += s[b];
  s[d] = rotate(s[d] ^ s[a], 16);
  s[c] += s[d];
  s[b] = rotate(s[b] ^ s[c], 12);
  s[a] += s[b];
  s[d] = rotate(s[d] ^ s[a], 8);
  s[c] += s[d];
  s[b] = rotate(s[b] ^ s[c], 7);
}

KERNEL chacha(int blocks, IN(uint32_t) state, IN(uint32_t) in, OUT(uint32_t) out) {
  int i = global_x();
  if (i >= blocks) return;
  uint32_t first[16], s[16];
  for (int k = 0; k < 16; k++) s[k] = first[k] = k == 12 ? i : state[k];
  for (int round = 0; round < 10; round++) {
    for (int k = 0; k < 4; k++) quarter_round(s, k, 4 + k, 8 + k, 12 + k);
    for (int k = 0; k < 4; k++) quarter_round(s, k, 4 + (k + 1) % 4, 8 + (k + 2) % 4, 12 + (k + 3) % 4);
  }
  for (int k = 0; k < 16; k++) out[16 * i + k] = in[16 * i + k] ^ (s[k] + first[k]);
}

struct Row {
  uint32_t columns, left, right, free;
};

__device__ Row place(Row r, uint32_t queen, uint32_t all) {
  Row next = {r.columns | queen, (r.left | queen) << 1, (r.right | queen) >> 1};
  next.free = all & ~(next.columns | next.left | next.right);
  return next;
}

KERNEL queens(int size, int n, OUT(uint32_t) counts) {
  int i = global_x();
  if (i >= size) return;
  uint32_t all = (1u << n) - 1, count = 0;
  Row stack[16];
  stack[0] = {0, 0, 0, all};
  for (int k = 0, code = i; k < 5; k++, code /= n) {
    uint32_t queen = 1u << code % n;
    if ((stack[0].free & queen) == 0) return;
    stack[0] = place(stack[0], queen, all);
  }
  for (int depth = 0; depth >= 0;) {
    Row* r = &stack[depth];
    if (r->free == 0) {
      depth--;
      continue;
    }
    uint32_t queen = r->free & -r->free;
    r->free ^= queen;
    if ((r->columns | queen) == all) {
      count++;
      continue;
    }
    stack[depth + 1] = place(*r, queen, all);
    depth++;
  }
  counts[i] = count;
}

KERNEL align(int n, int size, IN(int8_t) scores, IN(uint8_t) query, IN(uint8_t) reads, OUT(int) best) {
  int i = global_x();
  if (i >= n) return;
  int row[48] = {}, top = 0;
  for (int k = 0; k < 64; k++) {
    int letter = reads[i * 64 + k], diagonal = 0, left = 0;
    for (int j = 0; j < size; j++) {
      left = max(max(0, diagonal + scores[letter * 20 + query[j]]), max(row[j] - 2, left - 2));
      diagonal = row[j];
      row[j] = left;
      top = max(top, left);
    }
  }
  best[i] = top;
}

__device__ double uniform(uint64_t& state) {
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return ((state >> 11) + 0.5) / (1ull << 53);
}

KERNEL asian(int n, int steps, double drift, double volatility, OUT(double) payoffs) {
  int i = global_x();
  if (i >= n) return;
  uint64_t state = i * 0x9e3779b97f4a7c15ull + 1;
  double price = 100, sum = 0;
  for (int step = 0; step < steps; step++) {
    double size = sqrt(-2 * log(uniform(state)));
    price *= exp(drift + volatility * size * cos(2 * M_PI * uniform(state)));
    sum += price;
  }
  payoffs[i] = fmax(sum / steps - 100, 0.0);
}

KERNEL distances(int n, IN(float4) points, OUT(uint32_t) counts) {
  __shared__ float4 tile[256];
  __shared__ uint32_t own[64];
  int id = threadIdx.x;
  float4 p = points[global_x()];
  if (id < 64) own[id] = 0;
  for (int first = 0; first < n; first += 256) {
    tile[id] = points[first + id];
    __syncthreads();
    for (int j = 0; j < 256; j++) {
      float dx = tile[j].x - p.x, dy = tile[j].y - p.y, dz = tile[j].z - p.z;
      int bin = sqrtf(dx * dx + dy * dy + dz * dz);
      if (bin < 64) atomicAdd(&own[bin], 1);
    }
    __syncthreads();
  }
  if (id < 64) atomicAdd(&counts[id], own[id]);
}
