// Needs no headers, so that it builds for every platform.
#ifdef _WIN32
#define KEPT __declspec(dllexport)
#else
#define KEPT __attribute__((visibility("default")))
#endif
#define APART __attribute__((noinline))

struct Extent { long long width, height, depth, weight; };

struct Shape {
  APART Shape(int id);
  virtual ~Shape();
  virtual double area() const;
  int id;
};
struct Listener {
  virtual ~Listener();
  virtual int notify(int event);
  short events;
};
struct Circle : Shape, Listener {
  APART Circle(double radius);
  ~Circle() override;
  double area() const override;
  int notify(int event) override;
  virtual Extent extent() const;
  virtual char initial() const;
  double radius;
  const char* name;
  char untouched[40];
  int last_event;
};
struct Plain {
  APART Plain();
  virtual int count();
  int counted;
  char untouched[20];
};

Shape::Shape(int id) : id(id) {}
Shape::~Shape() {}
double Shape::area() const { return id; }
Listener::~Listener() {}
int Listener::notify(int event) { return events += event; }
Circle::Circle(double radius) : Shape(2), radius(radius) {}
Circle::~Circle() {}
double Circle::area() const { return radius * radius; }
int Circle::notify(int event) { return last_event = event + id; }
Extent Circle::extent() const { return {id, id, id, last_event}; }
char Circle::initial() const { return *name; }
Plain::Plain() : counted(1) {}
int Plain::count() { return ++counted; }

extern "C" {
KEPT Shape* make_shape(int kind) { return kind ? new Circle(kind) : new Shape(kind); }
KEPT Listener* make_listener() { return new Listener; }
KEPT Plain* make_plain() { return new Plain; }
}
