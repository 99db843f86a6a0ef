// SPDX-License-Identifier: GPL-2.0
/* throws [WAY]: throws through destructors and catches again, and then crashes or does not catch. */
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

namespace shop
{
template <typename Item> class Shelf
{
      public:
	__attribute__((noinline)) Item take(unsigned int index)
	{
		std::string label(40, 'x');

		return items.at(index + label.size());
	}

	__attribute__((noinline)) void collapse()
	{
		*nowhere = Item();
	}

      private:
	std::vector<Item> items;
	Item *volatile nowhere = nullptr;
};

__attribute__((noinline)) static int serve(Shelf<int> &shelf, unsigned int customer)
{
	try {
		return shelf.take(customer) + 1;
	} catch (const std::out_of_range &) {
		if (customer == 2)
			shelf.collapse();
	}
	return 0;
}

__attribute__((noinline)) static void refuse(const char *why)
{
	throw std::runtime_error(why);
}

static Shelf<int> store;

__attribute__((noinline)) static void order()
{
	store.take(0);
}

/* Another exception is thrown and caught while the first is waiting to be thrown again. */
__attribute__((noinline)) static void log_and_rethrow()
{
	try {
		order();
	} catch (...) {
		try {
			refuse("the log is full");
		} catch (const std::runtime_error &) {
		}
		throw;
	}
}

// NOLINTNEXTLINE(bugprone-exception-escape)
__attribute__((noinline)) static void promise_not_to_throw() noexcept
{
	order();
}

__attribute__((noinline)) static void order_later(std::launch policy, bool with_another)
{
	auto ordered = std::async(policy, order);

	ordered.wait();
	if (with_another)
		std::async(policy, refuse, "closed").wait();
	ordered.get();
}

/* No exception is in flight, so none is to blame. */
__attribute__((noinline)) static void give_up_in_catch()
{
	try {
		order();
	} catch (...) {
		std::terminate();
	}
}
} // namespace shop

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char **argv)
{
	const std::string way = argc > 1 ? argv[1] : "";
	shop::Shelf<int> shelf;

	for (unsigned int customer = 0;; customer++) {
		shop::serve(shelf, customer);
		if (way == "again")
			shelf.take(0);
		if (way == "rethrow")
			shop::log_and_rethrow();
		if (way == "noexcept")
			shop::promise_not_to_throw();
		if (way == "future" || way == "two-futures")
			shop::order_later(std::launch::deferred, way == "two-futures");
		if (way == "async")
			shop::order_later(std::launch::async, false);
		if (way == "terminate")
			shop::give_up_in_catch();
	}
}
