#include "io/foreign.h"
#include <string.h>

#define MARK(text) .mark = (text), .length = sizeof(text) - 1
#define PYTHON(code) "python3 -c \"import sys, " code "\" FILE"
#define SHEET PYTHON("pandas; pandas.read_excel(sys.argv[1]).to_csv('table.csv', index=False)")

/* The first that fits is taken. FILE in a command stands for the path. */
static const struct {
    const char *name, *command, *mark;
    size_t length, offset;
    const char *ending;
} formats[] = {
    {"compressed with gzip", "gzip -dc FILE > unpacked", MARK("\x1f\x8b")},
    {"compressed with bzip2", "bzip2 -dc FILE > unpacked", MARK("1AY&SY"), 4},
    {"compressed with xz", "xz -dc FILE > unpacked", MARK("\3757zXZ")},
    {"compressed with zstd", "zstd -dc FILE > unpacked", MARK("\x28\xb5\x2f\xfd")},
    {"a NumPy .npz archive, of .npy files", "python3 -m zipfile -e FILE unpacked", MARK("PK\3\4"),
     .ending = ".npz"},
    {"an xlsx spreadsheet", SHEET, MARK("PK\3\4"), .ending = ".xlsx"},
    {"an ods spreadsheet", SHEET, MARK("PK\3\4"), .ending = ".ods"},
    {"a zip archive", "python3 -m zipfile -e FILE unpacked", MARK("PK\3\4")},
    {"a tar archive", "tar -xf FILE", MARK("ustar"), 257},
    {"an xls spreadsheet", SHEET, MARK("\xd0\xcf\x11\xe0")},
    {"netCDF-3", "nccopy -k nc4 FILE converted.nc", MARK("CDF\1")},
    {"netCDF-3", "nccopy -k nc4 FILE converted.nc", MARK("CDF\2")},
    {"netCDF-3", "nccopy -k nc4 FILE converted.nc", MARK("CDF\5")},
    {"HDF4", "h4toh5 FILE converted.h5", MARK("\x0e\3\x13\1")},
    {"UTF-32 text", "iconv -f UTF-32 -t UTF-8 FILE > table.txt", MARK("\xff\xfe\0\0")},
    {"UTF-16 text", "iconv -f UTF-16 -t UTF-8 FILE > table.txt", MARK("\xff\xfe")},
    {"UTF-16 text", "iconv -f UTF-16 -t UTF-8 FILE > table.txt", MARK("\xfe\xff")},
    {"FITS", PYTHON("numpy, astropy.io.fits as fits; numpy.save('array.npy', fits.getdata(sys.argv[1]))"),
     MARK("SIMPLE  =")},
    {"a LAS or LAZ point cloud",
     PYTHON("numpy, laspy; numpy.save('points.npy', laspy.read(sys.argv[1]).xyz)"), MARK("LASF")},
    {"Parquet", PYTHON("pandas; pandas.read_parquet(sys.argv[1]).to_csv('table.csv', index=False)"),
     MARK("PAR1\x15")},
    {"TIFF", "gdal_translate -of netCDF -co FORMAT=NC4 FILE converted.nc", MARK("II*\0")},
    {"TIFF", "gdal_translate -of netCDF -co FORMAT=NC4 FILE converted.nc", MARK("MM\0*")},
    {"a MATLAB file from before -v7.3",
     PYTHON("numpy, scipy.io; [numpy.save(k, v) for k, v in scipy.io.loadmat(sys.argv[1]).items() if "
            "k.isidentifier() and k[0] != '_']"),
     MARK("MATLAB 5.0 MAT")},
    {"a legacy VTK file", "meshio convert FILE converted.ply", MARK("# vtk DataFile")},
};

static bool ends_with(const char *text, const char *ending) {
    return !ending ||
           (strlen(text) >= strlen(ending) && same_name(text + strlen(text) - strlen(ending), ending));
}

Status foreign_refuse(const Source *source) {
    for (size_t k = 0; k < sizeof formats / sizeof *formats; ++k) {
        if (memcmp(source->head + formats[k].offset, formats[k].mark, formats[k].length) != 0 ||
            !ends_with(source->path, formats[k].ending))
            continue;
        const char *command = formats[k].command, *file = strstr(command, "FILE");
        return FAIL(BAD_INPUT, "%s is %s, which is not read; convert it with: %.*s%s%s", source->path,
                    formats[k].name, (int)(file - command), command, shell_word(source->path).text,
                    file + strlen("FILE"));
    }
    return OK;
}
