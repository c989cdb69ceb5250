#include "base/pci_address.h"

#include "base/format.h"
#include "base/text.h"

namespace stepcheck {

Fact<PciAddress> PciAddress::parse(std::string_view text) {
    const std::vector<std::string> parts = split(text, ':');
    const std::vector<std::string> tail = parts.size() == 3 ? split(parts[2], '.') : std::vector<std::string>{};
    if (tail.size() == 2) {
        const auto domain = to_unsigned(parts[0], 16);
        const auto bus = to_unsigned(parts[1], 16);
        const auto device = to_unsigned(tail[0], 16);
        const auto function = to_unsigned(tail[1], 16);
        if (domain && bus && device && function && *domain <= 0xffffffff && *bus <= 0xff && *device <= 0x1f &&
            *function <= 0xf) {
            return PciAddress{static_cast<unsigned>(*domain), static_cast<unsigned>(*bus),
                              static_cast<unsigned>(*device), static_cast<unsigned>(*function)};
        }
    }
    return unknown(strfmt("'{}' is not a PCI address", shorten(text, 40)));
}

std::string to_string(const PciAddress& address) {
    return strfmt("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device, address.function);
}

}  // namespace stepcheck
