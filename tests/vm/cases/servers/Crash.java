// SPDX-License-Identifier: GPL-2.0
import java.lang.reflect.Field;
import sun.misc.Unsafe;

/** Takes many faults that the JVM expects, and then one that it does not. */
public class Crash {
	static int length(String text) {
		return text.length();
	}

	public static void main(String[] arguments) throws Exception {
		Field field = Unsafe.class.getDeclaredField("theUnsafe");

		for (int i = 0; i < 3000; i++) {
			try {
				length(null);
			} catch (NullPointerException expected) {
				continue;
			}
		}
		field.setAccessible(true);
		((Unsafe)field.get(null)).putLong(16, 1);
	}
}
