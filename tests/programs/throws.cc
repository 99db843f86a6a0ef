// SPDX-License-Identifier: GPL-2.0
/* Throws through destructors and catches again, and then crashes or does not catch. */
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
} // namespace shop

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char **)
{
	shop::Shelf<int> shelf;

	for (unsigned int customer = 0;; customer++) {
		shop::serve(shelf, customer);
		if (argc > 1)
			shelf.take(0);
	}
}
